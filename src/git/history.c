#include "git/history.h"

#include "base/embedded.h"
#include "base/file.h"
#include "base/text.h"
#include "git/history_packs.h"
#include "git/state.h"

#include <unistd.h>

/* The history's folder is a git directory. These are our own files in it. */
#define STAMP "stamp"	/* says what it was last brought up to date with; written last */
#define ORIGIN "origin" /* says what its packs depend on besides their commits */
#define ENTRIES "entries"
#define FILTERED "filtered"
/* A history of the same form, for a commit that has diverged from the checkout. */
#define DIVERGED "diverged"

/* These decide whether a file counts as changed, and how long an id is. No other is passed on. */
#define PASSED_SETTINGS "^core\\.(autocrlf|eol|filemode|symlinks|abbrev)$"
#define FILTER_SETTINGS "^filter\\."

/* How the user's repository stands now. */
struct source {
	char *format;
	char *common_dir;    /* the git directory that all of its worktrees share */
	const char *folder;  /* the workspace's path from the top, which is empty at the top */
	char *commit, *tree; /* NULL before the branch's first commit; the tree is the folder's */
	char *ref;	     /* HEAD's full name, which is "HEAD" if that is detached */
	bool has_tags;
	GString *shallow; /* the commits at which a shallow clone's history ends */
	GString *stamp;	  /* changes with all of the above, the tags and the configuration */
};

static void source_clear(struct source *source)
{
	g_free(source->format);
	g_free(source->common_dir);
	g_free(source->commit);
	g_free(source->tree);
	g_free(source->ref);
	git_ok(source->shallow);
	git_ok(source->stamp);
}
AUTOCLEAR(Source, source, source_clear)

/* A missing file reads as empty. */
static GString *load(const char *folder, const char *name)
{
	g_autofree char *path = g_build_filename(folder, name, NULL);
	g_autoptr(GBytes) bytes = file_read(path, G_MAXSSIZE, NULL);

	if (!bytes)
		return g_string_new(NULL);

	const struct span content = span_of_bytes(bytes);
	return g_string_new_len(content.start, (gssize)content.len);
}

static bool holds(const char *folder, const char *name, const GString *content)
{
	g_autoptr(GString) found = load(folder, name);

	return g_string_equal(found, content);
}

static bool save(const char *folder, const char *name, const GString *content, GError **err)
{
	g_autofree char *path = g_build_filename(folder, name, NULL);

	return file_save(path, span_of_string(content), FILE_CACHED, err);
}

static void remove_part(const char *folder, const char *name)
{
	g_autofree char *path = g_build_filename(folder, name, NULL);

	file_remove_tree(path);
}

/* Gives the same lines as describe_repository(), with empty ones for the commit and tree. */
static GString *describe_unborn(const struct shadow_repo *repo, GError **err)
{
	g_auto(GitHead) head = { 0 };

	git_head_read(&head, repo);
	if (head.commit || !head.branch)
		return fail_null(err, ERR_FAILED, "git cannot read HEAD; try 'git fsck'");

	GString *said =
		git_run(&(struct git){ repo->top }, err, "rev-parse", "--show-object-format",
			"--path-format=absolute", "--git-common-dir", NULL);
	if (said)
		g_string_append_printf(said, "\n\nrefs/heads/%s\n--\n", head.branch);
	return said;
}

/* After these come the ids and the names of the tags, HEAD's full name, and "--". */
enum description_line {
	LINE_FORMAT,
	LINE_COMMON_DIR,
	LINE_COMMIT,
	LINE_TREE,
	FIRST_LINES,
};
#define LAST_PIECES 3 /* HEAD's name, "--", and the nothing after the last line feed */

/* Each copy asks this, so it is one process that reads no history. */
static GString *describe_repository(const struct shadow_repo *repo, const char *folder,
				    const char *head, GError **err)
{
	const char *commit = text_or(head, "HEAD");
	g_autofree char *tree = g_strconcat(commit, ":", folder, NULL);
	GString *said =
		git_run(&(struct git){ repo->top }, NULL, "-c", "core.warnAmbiguousRefs=false",
			"-c", "core.useReplaceRefs=false", "rev-parse", "--show-object-format",
			"--path-format=absolute", "--git-common-dir", commit, tree, "--tags",
			"--symbolic", "--tags", "--symbolic-full-name", "HEAD", "--", NULL);

	if (said)
		return said;
	if (head)
		return fail_null(err, ERR_FAILED, "git cannot read commit %.12s", head);
	/* Such a repository, perhaps that of the home folder, is not the project's. */
	if (*folder)
		return fail_null(err, ERR_FAILED, "HEAD of %s has no folder %s", repo->top, folder);
	return describe_unborn(repo, err);
}

/* The packs lack what counted as a secret when they were made. */
static void add_secret_rules(GString *text)
{
	const char *rules = embedded_text("secrets.yaml");

	g_string_append_printf(text, "\n%" G_GUINT64_FORMAT "\n", text_hash(rules, strlen(rules)));
}

static bool source_read(struct source *source, const struct shadow_repo *repo, const char *head,
			GError **err)
{
	struct stat st;

	source->folder = checkout_folder(repo);
	source->stamp = describe_repository(repo, source->folder, head, err);
	if (!source->stamp)
		return false;

	g_auto(GStrv) lines = g_strsplit(source->stamp->str, "\n", -1);
	const guint count = g_strv_length(lines);
	if (count < FIRST_LINES + LAST_PIECES)
		return fail(err, ERR_FAILED, "git cannot describe %s", repo->top);
	source->format = g_strdup(lines[LINE_FORMAT]);
	source->common_dir = g_strdup(lines[LINE_COMMON_DIR]);
	source->ref = g_strdup(head ? BRANCH_DETACHED : lines[count - LAST_PIECES]);
	source->has_tags = count > FIRST_LINES + LAST_PIECES;
	if (*lines[LINE_COMMIT]) {
		source->commit = g_strdup(lines[LINE_COMMIT]);
		source->tree = g_strdup(lines[LINE_TREE]);
	}
	source->shallow = load(source->common_dir, "shallow");
	g_string_append(source->stamp, source->shallow->str);
	g_string_append(source->stamp, source->folder);
	g_string_append(source->stamp, source->ref);
	add_secret_rules(source->stamp);

	g_autofree char *config = g_build_filename(source->common_dir, "config", NULL);
	if (stat(config, &st) == 0)
		g_string_append_printf(source->stamp, "%lld.%ld\n", (long long)st.st_mtim.tv_sec,
				       st.st_mtim.tv_nsec);
	return true;
}

static bool is_partial_clone(const struct source *source)
{
	g_autofree char *packs = g_build_filename(source->common_dir, "objects/pack", NULL);
	g_auto(GStrv) names = file_list(packs);

	for (char **name = names; *name; name++)
		if (g_str_has_suffix(*name, ".promisor"))
			return true;
	return false;
}

/* An item is a key, and then a line feed and a value unless it is a plain "true". */
static void add_setting(GString *config, const char *item)
{
	g_auto(GStrv) parts = g_strsplit(item + strlen("core."), "\n", 2);

	if (!parts[1])
		g_string_append_printf(config, "\t%s\n", parts[0]);
	else if (g_regex_match_simple("^\\w+$", parts[1], G_REGEX_RAW, 0))
		g_string_append_printf(config, "\t%s = %s\n", parts[0], parts[1]);
}

static bool save_filtered(const struct shadow_repo *repo, const char *dir, GError **err)
{
	g_autoptr(GString) paths = git_run(&(struct git){ repo->workspace->root }, err, "ls-files",
					   "-z", "--", ":(exclude,attr:!filter)", NULL);

	return paths && save(dir, FILTERED, paths, err);
}

static bool save_config(const struct shadow_repo *repo, const struct source *source,
			const char *dir, GError **err)
{
	int status;
	g_autoptr(GString) config = g_string_new(COPY_GIT_CONFIG);
	g_autoptr(GString) settings =
		git_run(&(struct git){ repo->top, .status = &status }, err, "config", "-z",
			"--get-regexp", PASSED_SETTINGS "|" FILTER_SETTINGS, NULL);
	bool has_filters = false;

	if (!settings)
		return false;
	if (!text_is(source->format, "sha1"))
		g_string_append_printf(config,
				       "[core]\n\trepositoryformatversion = 1\n"
				       "[extensions]\n\tobjectformat = %s\n",
				       source->format);
	if (*source->folder)
		g_string_append(config, "[log]\n\texcludeDecoration = refs/replace/\n");
	g_string_append(config, "[core]\n");
	for (const char *item = NULL; git_next(settings, &item);) {
		if (g_str_has_prefix(item, "core."))
			add_setting(config, item);
		else
			has_filters = true;
	}
	remove_part(dir, FILTERED);
	if (has_filters && !save_filtered(repo, dir, err))
		return false;
	return save(dir, "config", config, err);
}

/* Returns a line "TYPE ID NAME" for each tag in HEAD's history. */
static GString *list_tags(const struct shadow_repo *repo, const struct source *source, GError **err)
{
	if (!source->commit || !source->has_tags)
		return g_string_new(NULL);
	return git_run(&(struct git){ repo->top }, err, "-c", "core.useReplaceRefs=false",
		       "for-each-ref", "--format=%(objecttype) %(objectname) %(refname)",
		       "--merged", source->commit, "refs/tags", NULL);
}

/* Adds the ids of the annotated tags to `annotated`. */
static bool save_refs(const struct shadow_repo *repo, const struct source *source, const char *dir,
		      GString *annotated, GError **err)
{
	const bool is_detached = text_is(source->ref, BRANCH_DETACHED);
	g_autoptr(GString) head = g_string_new(NULL);
	g_autoptr(GString) refs = g_string_new(NULL);
	g_autoptr(GString) tags = list_tags(repo, source, err);

	if (!tags)
		return false;
	if (is_detached)
		g_string_printf(head, "%s\n", source->commit);
	else
		g_string_printf(head, "ref: %s\n", source->ref);
	if (source->commit && !is_detached)
		g_string_printf(refs, "%s %s\n", source->commit, source->ref);

	g_auto(GStrv) lines = text_split(tags->str, "\n");
	for (char **line = lines; *line; line++) {
		const char *id = strchr(*line, ' ') + 1;
		g_string_append_printf(refs, "%s\n", id);
		if (g_str_has_prefix(*line, "tag "))
			g_string_append_printf(annotated, "%.*s\n", (int)strcspn(id, " "), id);
	}
	return save(dir, "HEAD", head, err) && save(dir, "packed-refs", refs, err);
}

/* A clone that was deepened has more history behind the same commits, so its packs start anew. */
static bool start_update(const struct source *source, const char *dir, GError **err)
{
	g_autofree char *refs = g_build_filename(dir, "refs", NULL);
	g_autofree char *temporary = g_build_filename(dir, "objects/pack", NULL);
	g_autoptr(GString) origin = g_string_new(NULL);

	g_string_printf(origin, "%s\n%s%s", source->format, source->shallow->str, source->folder);
	add_secret_rules(origin);
	remove_part(dir, STAMP);
	remove_part(dir, "shallow");
	remove_part(dir, "objects");
	if (!holds(dir, ORIGIN, origin))
		remove_part(dir, HISTORY_PACKS);
	if (source->shallow->len > 0 && !save(dir, "shallow", source->shallow, err))
		return false;
	return save(dir, ORIGIN, origin, err) && file_make_folder(refs, 0700, err) &&
	       file_make_folder(temporary, 0700, err);
}

static GString *list_entries(const struct git *git, const struct source *source, GError **err)
{
	if (!source->commit)
		return g_string_new(NULL);
	return git_run(git, err, "ls-tree", "-r", "-z", source->tree, NULL);
}

static bool update(const struct shadow_repo *repo, const struct source *source, const char *dir,
		   const struct event *cancel, GError **err)
{
	g_autofree char *objects = g_build_filename(source->common_dir, "objects", NULL);
	const struct git git = { dir, dir, .alternates = objects, .cancel = cancel };
	g_autoptr(GString) tags = g_string_new(NULL);

	if (!start_update(source, dir, err) || !save_config(repo, source, dir, err) ||
	    !save_refs(repo, source, dir, tags, err))
		return false;

	g_autoptr(GString) last_entries = load(dir, ENTRIES);
	g_autoptr(GString) entries = list_entries(&git, source, err);
	if (!entries)
		return false;

	const struct wanted_history wanted = { .commit = source->commit,
					       .tags = tags->str,
					       .folder = source->folder,
					       .is_partial = is_partial_clone(source),
					       .entries = entries,
					       .last_entries = last_entries };
	/* After a failure the packs may suit neither HEAD, so they must then start anew. */
	remove_part(dir, ENTRIES);
	return history_packs_update(&git, &wanted, err) && save(dir, ENTRIES, entries, err) &&
	       save(dir, STAMP, source->stamp, err);
}

static bool copy_git_files(const char *dir, const char *git_dir, GError **err)
{
	static const char *const names[] = { "HEAD", "config", "packed-refs", "shallow" };

	for (size_t i = 0; i < COUNT(names); i++) {
		g_autoptr(GString) content = load(dir, names[i]);
		if (text_is(names[i], "packed-refs") &&
		    !history_packs_add_replacements(dir, content, err))
			return false;
		if (content->len > 0 && !save(git_dir, names[i], content, err))
			return false;
	}

	g_autofree char *refs = g_build_filename(git_dir, "refs", NULL);
	return file_make_folder(refs, 0700, err);
}

bool history_is_available(const struct shadow_repo *repo)
{
	return repo->top != NULL;
}

/* Two commits that cannot share a first pack would take turns at making all packs again. */
static char *folder_for(const struct shadow_repo *repo, const char *head)
{
	if (head && !history_packs_can_share(&(struct git){ repo->top }, head))
		return workspace_path(repo->workspace, HISTORY_FOLDER "/" DIVERGED);
	return workspace_path(repo->workspace, HISTORY_FOLDER);
}

bool history_share(const struct shadow_repo *repo, const struct history_target *target,
		   const struct event *cancel, struct history *history, GError **err)
{
	g_autofree char *dir = folder_for(repo, target->head);
	g_autofree char *packs = g_build_filename(target->objects, "pack", NULL);
	g_auto(Source) source = { 0 };

	if (!source_read(&source, repo, target->head, err) || !file_make_folder(dir, 0700, err))
		return false;
	autofd int lock = file_lock(dir, err);
	if (lock < 0)
		return false;
	if (!holds(dir, STAMP, source.stamp) && !update(repo, &source, dir, cancel, err))
		return false;
	if (!history_packs_link(dir, packs, err) || !copy_git_files(dir, target->git_dir, err))
		return false;
	*history = (struct history){ .tree = g_strdup(source.tree),
				     .entries = load(dir, ENTRIES),
				     .filtered = load(dir, FILTERED),
				     .is_sha1 = text_is(source.format, "sha1") };
	return true;
}

char *history_find_withheld(const struct workspace *workspace, const char *text)
{
	g_autofree char *dir = workspace_path(workspace, HISTORY_FOLDER);
	g_autofree char *diverged = g_build_filename(dir, DIVERGED, NULL);
	char *path = history_packs_find_withheld(dir, text);

	return path ? path : history_packs_find_withheld(diverged, text);
}

void history_clear(struct history *history)
{
	g_free(history->tree);
	git_ok(history->entries);
	git_ok(history->filtered);
	*history = (struct history){ 0 };
}

static void remove_unless_used(const struct workspace *workspace, const char *folder)
{
	g_autofree char *dir = workspace_path(workspace, "%s", folder);
	autofd int lock = file_try_lock(dir);

	if (lock < 0)
		return;
	remove_part(dir, STAMP);
	remove_part(dir, HISTORY_PACKS);
	remove_part(dir, ENTRIES);
	remove_part(dir, "objects");
}

void history_remove(const struct workspace *workspace)
{
	remove_unless_used(workspace, HISTORY_FOLDER);
	remove_unless_used(workspace, HISTORY_FOLDER "/" DIVERGED);
}
