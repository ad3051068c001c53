#include "git/commit_object.h"

#include "base/file.h"
#include "base/text.h"
#include "git/blob_reader.h"
#include "git/state.h"

#include <fcntl.h>
#include <unistd.h>

struct file_changes *commit_object_changes(const struct shadow_repo *repo, const char *from,
					   const char *to, GError **err)
{
	const struct git git = { repo->top };
	g_autofree char *empty = NULL;

	if (!from || !to) {
		empty = git_line(
			git_run(&git, err, "hash-object", "-t", "tree", "/dev/null", NULL));
		if (!empty)
			return NULL;
	}
	g_autoptr(GString) said =
		git_run(&git, err, "diff-tree", "-r", "-z", "--raw", "--no-renames",
			"--ignore-submodules=none", text_or(from, empty), text_or(to, empty), NULL);
	if (!said)
		return NULL;
	return git_parse_changes(said);
}

static bool changes_mode(const struct file_change *change)
{
	return change->mode != change->old_mode;
}

/* The content is not compared, because the project's filters may have changed it. */
static bool is_same_kind(const struct file_change *made, const struct file_change *accepted)
{
	if (!accepted || made->kind != accepted->kind)
		return false;
	if (!changes_mode(made))
		return true;
	return changes_mode(accepted) && made->mode == accepted->mode;
}

bool commit_object_check_accepted(const struct shadow_repo *repo, const struct file_changes *made,
				  const struct file_changes *accepted, GError **err)
{
	g_autoptr(GHashTable) by_path = g_hash_table_new(g_str_hash, g_str_equal);

	for (guint i = 0; i < accepted->count; i++)
		g_hash_table_insert(by_path, accepted->items[i].path, &accepted->items[i]);
	for (guint i = 0; i < made->count; i++) {
		const struct file_change *change = &made->items[i];
		const char *inner = checkout_inner_path(repo, change->path);
		if (!inner || !is_same_kind(change, g_hash_table_lookup(by_path, inner)))
			return fail(err, ERR_CONFLICT,
				    "the commit would change %s in a way that was not accepted",
				    change->path);
	}
	return true;
}

char *commit_object_write(const struct shadow_repo *repo, const char *tree, const char *parent,
			  const char *message, GError **err)
{
	struct git git = { repo->top };
	struct git_async *asking_signing = git_start(
		&git, (const char *[]){ "config", "--type=bool", "commit.gpgSign", NULL });
	struct git_async *asking_author =
		git_start(&git, (const char *[]){ "var", "GIT_AUTHOR_IDENT", NULL });
	g_autoptr(GString) tidied = git_run(&(struct git){ repo->top, .input = span_of(message) },
					    err, "stripspace", NULL);
	g_autofree char *signs = git_line(git_finish(asking_signing, NULL));
	const bool has_author = git_ok(git_finish(asking_author, NULL));
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

	if (!tidied)
		return NULL;
	if (!has_author)
		g_strv_builder_add_many(builder, "-c", "user.name=dshboard", "-c",
					"user.email=dshboard@localhost", NULL);
	g_strv_builder_add_many(builder, "commit-tree", tree, NULL);
	if (parent)
		g_strv_builder_add_many(builder, "-p", parent, NULL);
	if (text_is(signs, "true"))
		g_strv_builder_add(builder, "-S");
	g_auto(GStrv) args = g_strv_builder_end(builder);

	git.input = span_of_string(tidied);
	return git_line(git_runv(&git, text_list(args), err));
}

/* `path` is from the repository's top. */
static bool is_committed_as(const struct shadow_repo *repo, const char *parent, const char *path,
			    const char *blob)
{
	if (!parent)
		return false;

	g_autofree char *name = g_strdup_printf("%s:%s", parent, path);
	g_autofree char *committed = git_line(
		git_run(&(struct git){ repo->top }, NULL, "rev-parse", "--verify", name, NULL));
	return text_is(committed, blob);
}

/* A file that the commit adds or changes. */
struct new_file {
	const struct file_change *change;
	char *path;	 /* from the repository's top */
	char *content;	 /* the path of a scratch file that holds it */
	bool has_filter; /* an attribute converts more than its line endings */
	char *blob;	 /* in the user's repository, once it is stored */
};

static void new_file_clear(void *data)
{
	struct new_file *file = data;

	g_free(file->path);
	g_free(file->content);
	g_free(file->blob);
}

static struct new_file *file_at(const GArray *files, guint place)
{
	return &g_array_index(files, struct new_file, place);
}

static bool write_content(struct blob_reader *blobs, const struct new_file *file, GError **err)
{
	g_autofree char *temp = g_strconcat(file->content, ".tmp", NULL);
	struct replacement how = { file->content, temp, .mode = 0600, .durability = FILE_CACHED };

	if (!blob_reader_begin(blobs, file->change->blob, &how.rest))
		return fail(err, ERR_FAILED, "the saved content of %s is missing", file->path);
	if (!file_replace(&how, err))
		return false;
	if (!blob_reader_end(blobs))
		return fail(err, ERR_FAILED, "the saved content of %s is damaged", file->path);
	return true;
}

static bool write_contents(const struct shadow_repo *repo, const GArray *files, const char *scratch,
			   GError **err)
{
	g_autoptr(BlobReader) blobs = blob_reader_new(repo, err);

	if (!blobs || !file_make_folder(scratch, 0700, err))
		return false;
	for (guint i = 0; i < files->len; i++) {
		file_at(files, i)->content = g_strdup_printf("%s/%u", scratch, i);
		if (!write_content(blobs, file_at(files, i), err))
			return false;
	}
	return true;
}

static bool find_filters(const struct shadow_repo *repo, const GArray *files, GError **err)
{
	/* For each file, git gives a path, a name and a value for each of three attributes. */
	enum {
		ITEMS_OF_ATTRIBUTE = 3,
		ITEMS_OF_FILE = 9
	};
	g_autoptr(GString) paths = g_string_new(NULL);
	guint place = 0;

	for (guint i = 0; i < files->len; i++)
		git_add_item(paths, file_at(files, i)->path);
	g_autoptr(GString) said = git_run(
		&(struct git){ repo->top, .input = span_of_string(paths) }, err, "check-attr", "-z",
		"--stdin", "filter", "ident", "working-tree-encoding", NULL);
	if (!said)
		return false;
	for (const char *item = NULL; git_next(said, &item); place++) {
		const bool is_value = place % ITEMS_OF_ATTRIBUTE == ITEMS_OF_ATTRIBUTE - 1;
		if (is_value && !text_is(item, "unspecified") && place / ITEMS_OF_FILE < files->len)
			file_at(files, place / ITEMS_OF_FILE)->has_filter = true;
	}
	return true;
}

/* A file that cannot be read may have one. */
static bool may_have_carriage_return(const char *path)
{
	autofd int fd = open(path, O_RDONLY | O_CLOEXEC);
	char block[65536];
	ssize_t got;

	if (fd < 0)
		return true;
	while ((got = read(fd, block, sizeof(block))) > 0)
		if (memchr(block, '\r', (size_t)got))
			return true;
	return got < 0;
}

/* Whether `git add` might store other bytes than the file has. */
static bool needs_conversion(const struct shadow_repo *repo, const char *parent,
			     const struct new_file *file)
{
	if (file->change->mode == GIT_MODE_SYMLINK)
		return false;
	if (file->has_filter)
		return true;
	if (!may_have_carriage_return(file->content))
		return false;
	/* `git add` leaves the line endings of a file that was committed with CRLF. */
	return file->change->kind == FILE_ADDED ||
	       !is_committed_as(repo, parent, file->path, file->change->old_blob);
}

static bool store_converted(const struct shadow_repo *repo, struct new_file *file, GError **err)
{
	g_autofree char *as_path = g_strconcat("--path=", file->path, NULL);

	file->blob = git_line(git_run(&(struct git){ repo->top }, err, "hash-object", "-w", as_path,
				      file->content, NULL));
	return file->blob != NULL;
}

/* One git stores all the files that have no blob yet. */
static bool store_the_rest(const struct shadow_repo *repo, const GArray *files, GError **err)
{
	g_autoptr(GString) paths = g_string_new(NULL);

	for (guint i = 0; i < files->len; i++)
		if (!file_at(files, i)->blob)
			g_string_append_printf(paths, "%s\n", file_at(files, i)->content);
	g_autoptr(GString) said =
		git_run(&(struct git){ repo->top, .input = span_of_string(paths) }, err,
			"hash-object", "-w", "--no-filters", "--stdin-paths", NULL);
	if (!said)
		return false;

	g_auto(GStrv) blobs = text_split(said->str, "\n");
	char **blob = blobs;
	for (guint i = 0; i < files->len; i++) {
		if (file_at(files, i)->blob)
			continue;
		if (!*blob)
			return fail(err, ERR_FAILED, "git has not stored %s",
				    file_at(files, i)->path);
		file_at(files, i)->blob = g_strdup(*blob++);
	}
	return true;
}

static bool store_contents(const struct shadow_repo *repo, const char *parent, const GArray *files,
			   GError **err)
{
	if (!find_filters(repo, files, err))
		return false;
	for (guint i = 0; i < files->len; i++)
		if (needs_conversion(repo, parent, file_at(files, i)) &&
		    !store_converted(repo, file_at(files, i), err))
			return false;
	return store_the_rest(repo, files, err);
}

/* Copies the files' contents into the user's repository, as `git add` would store them. */
static bool store_files(const struct shadow_repo *repo, const char *parent, const GArray *files,
			GError **err)
{
	g_autofree char *scratch = g_build_filename(repo->dir, "scratch", NULL);
	const bool stored = write_contents(repo, files, scratch, err) &&
			    store_contents(repo, parent, files, err);

	file_remove_tree(scratch);
	return stored;
}

static bool stage(const struct shadow_repo *repo, struct git git, const char *parent,
		  const struct file_changes *changes, GError **err)
{
	g_autoptr(GString) gone = g_string_new(NULL);
	g_autoptr(GString) entries = g_string_new(NULL);
	g_autoptr(GArray) files = g_array_new(FALSE, FALSE, sizeof(struct new_file));

	g_array_set_clear_func(files, new_file_clear);
	for (guint i = 0; i < changes->count; i++) {
		const struct file_change *change = &changes->items[i];
		g_autofree char *path = g_build_filename(checkout_folder(repo), change->path, NULL);
		if (change->kind == FILE_DELETED)
			git_add_item(gone, path);
		else
			g_array_append_vals(
				files, &(struct new_file){ change, g_steal_pointer(&path) }, 1);
	}
	if (!store_files(repo, parent, files, err) ||
	    !git_update_index(git, "--force-remove", gone, err))
		return false;
	for (guint i = 0; i < files->len; i++) {
		const struct new_file *file = file_at(files, i);
		g_autofree char *entry =
			g_strdup_printf("%o %s\t%s", file->change->mode, file->blob, file->path);
		git_add_item(entries, entry);
	}
	git.input = span_of_string(entries);
	return git_ok(git_run(&git, err, "update-index", "-z", "--index-info", NULL));
}

static char *write_tree(const struct shadow_repo *repo, const char *parent,
			const struct file_changes *changes, GError **err)
{
	g_autofree char *index = g_build_filename(repo->dir, "commit-index", NULL);
	const struct git git = { repo->top, .index = index, .writer_lock = repo->writer_lock };
	char *tree = NULL;

	git_forget_index(index);
	/* A partial clone need not have the other files. */
	if (git_ok(git_run(&git, err, "read-tree", text_or(parent, "--empty"), NULL)) &&
	    stage(repo, git, parent, changes, err))
		tree = git_line(git_run(&git, err, "write-tree", "--missing-ok", NULL));
	git_forget_index(index);
	return tree;
}

static char *write_step(const struct shadow_repo *repo, const char *parent,
			const struct commit_step *step, GError **err)
{
	g_autoptr(FileChanges) accepted = shadow_changes_uncounted(repo, step->from, step->to, err);

	if (!accepted)
		return NULL;
	g_autofree char *tree = write_tree(repo, parent, accepted, err);
	if (!tree)
		return NULL;
	g_autoptr(FileChanges) made = commit_object_changes(repo, parent, tree, err);
	if (!made || !commit_object_check_accepted(repo, made, accepted, err))
		return NULL;
	return commit_object_write(repo, tree, parent, step->message, err);
}

char *commit_object_write_steps(const struct shadow_repo *repo, const char *parent,
				const struct commit_step *steps, guint count, GError **err)
{
	g_autofree char *commit = g_strdup(parent);

	for (guint i = 0; i < count; i++) {
		text_take(&commit, write_step(repo, commit, &steps[i], err));
		if (!commit)
			return NULL;
	}
	return g_steal_pointer(&commit);
}
