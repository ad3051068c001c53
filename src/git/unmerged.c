#include "git/unmerged.h"

#include "base/file.h"
#include "base/text.h"
#include "board/archive.h"
#include "git/git.h"

/* An entry of `ls-files --unmerged` is "MODE OBJECT STAGE<tab>PATH", and stage 1 is the base. */
static bool read_stage(struct unmerged *file, const struct git *git, const char *entry,
		       GError **err)
{
	g_auto(GStrv) words = g_strsplit_set(entry, " \t", 4);

	if (g_strv_length(words) < 4 || *words[2] < '1' || *words[2] > '3')
		return fail(err, ERR_FAILED, "cannot understand git's entry '%s'", entry);

	GString *text = git_run(git, err, "cat-file", "blob", words[1], NULL);
	if (!text)
		return false;
	file->versions[*words[2] - '1'] = g_string_free_to_bytes(text);
	file->is_unmerged = true;
	return true;
}

bool unmerged_read(struct unmerged *file, const char *path, GError **err)
{
	g_autofree char *folder = g_path_get_dirname(path);
	const struct git git = { .cwd = folder };

	*file = (struct unmerged){ 0 };
	if (!git_ok(git_run(&git, NULL, "rev-parse", "--show-toplevel", NULL)))
		return true;

	g_autoptr(GString) entries = git_run(&git, err, "ls-files", "-z", "--unmerged", "--",
					     strrchr(path, '/') + 1, NULL);
	if (!entries)
		return false;
	for (const char *entry = NULL; git_next(entries, &entry);)
		if (!read_stage(file, &git, entry, err))
			return false;
	return true;
}

void unmerged_clear(struct unmerged *file)
{
	for (int version = 0; version < VERSION_COUNT; version++)
		g_clear_pointer(&file->versions[version], g_bytes_unref);
}

bool unmerged_mark_resolved(const char *path, GError **err)
{
	g_autofree char *folder = g_path_get_dirname(path);

	return git_ok(git_run(&(struct git){ .cwd = folder }, err, "update-index", "--add", "--",
			      strrchr(path, '/') + 1, NULL));
}

bool unmerged_is_in_merge(const char *path)
{
	g_autofree char *folder = g_path_get_dirname(path);

	return git_ok(git_run(&(struct git){ .cwd = folder }, NULL, "rev-parse", "--verify",
			      "MERGE_HEAD", NULL));
}

/* Git reads a per cent sign in a driver's command as the start of a placeholder. */
static void append_word(GString *command, const char *word)
{
	g_autofree char *quoted = g_shell_quote(word);
	g_autoptr(GString) escaped = g_string_new(quoted);

	g_string_replace(escaped, "%", "%%", 0);
	g_string_append_printf(command, "%s ", escaped->str);
}

/* The name alone goes on working when the program is installed anew, in another place. */
static char *name_of_program(void)
{
	g_autofree char *self = process_self();
	g_autofree char *found = g_find_program_in_path("dshboard");
	g_autofree char *real = found ? file_real_path(found) : NULL;

	if (text_is(real, self))
		return g_strdup("dshboard");
	return g_steal_pointer(&self);
}

struct driver {
	const char *file;      /* from the top of the worktree */
	const char *workspace; /* the same */
	const char *options;
};

/* A backslash keeps a pattern's special characters plain, and the quotes its spaces. */
static char *attributes_line(const struct driver *driver, const char *name)
{
	g_autoptr(GString) pattern = g_string_new("/");

	for (const char *at = driver->file; *at; at++) {
		if (strchr("*?[\\", *at))
			g_string_append_c(pattern, '\\');
		g_string_append_c(pattern, *at);
	}

	g_autofree char *escaped = g_strescape(pattern->str, NULL);
	return g_strdup_printf("\"%s\" merge=%s\n", escaped, name);
}

static bool add_attributes_line(const struct git *git, const char *line, bool *changed,
				GError **err)
{
	g_autofree char *path = git_line(git_run(git, err, "rev-parse", "--path-format=absolute",
						 "--git-path", "info/attributes", NULL));
	g_autofree char *old = NULL;

	if (!path)
		return false;
	if (file_exists(path) && !g_file_get_contents(path, &old, NULL, err))
		return false;
	if (old && strstr(old, line))
		return true;

	const bool ends_line = text_empty(old) || g_str_has_suffix(old, "\n");
	g_autofree char *text = g_strconcat(text_or(old, ""), ends_line ? "" : "\n", line, NULL);
	g_autofree char *folder = g_path_get_dirname(path);
	*changed = true;
	return file_make_folder(folder, 0777, err) && g_file_set_contents(path, text, -1, err);
}

static bool configure_driver(const struct git *git, const char *name, const char *setting,
			     const char *value, GError **err)
{
	g_autofree char *key = g_strdup_printf("merge.%s.%s", name, setting);

	return git_ok(git_run(git, err, "config", "--local", key, value, NULL));
}

/* Each file has a driver of its own, since a clone may hold several workspaces. */
static bool install_driver(const struct git *git, const struct driver *driver, bool *changed,
			   GError **err)
{
	g_autofree char *name = g_strconcat("dshboard-", driver->file, NULL);
	g_autofree char *program = name_of_program();
	g_autoptr(GString) command = g_string_new(NULL);

	g_strcanon(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '-');
	append_word(command, program);
	g_string_append(command, "-C ");
	append_word(command, driver->workspace);
	g_string_append_printf(command, "merge %s\"$PWD\"/%%O \"$PWD\"/%%A \"$PWD\"/%%B",
			       driver->options);

	/* Git merges several common ancestors first, and remarks about that would be untrue. */
	g_autofree char *quiet_name = g_strconcat(name, "-quiet", NULL);
	g_autofree char *quiet_command = g_strconcat(command->str, " >/dev/null", NULL);
	g_autofree char *line = attributes_line(driver, name);
	return configure_driver(git, quiet_name, "driver", quiet_command, err) &&
	       configure_driver(git, name, "driver", command->str, err) &&
	       configure_driver(git, name, "recursive", quiet_name, err) &&
	       add_attributes_line(git, line, changed, err);
}

bool merge_driver_install(const char *root, const char *board, bool *changed, GError **err)
{
	const struct git git = { .cwd = root };
	g_autofree char *top = git_line(git_run(&git, NULL, "rev-parse", "--show-toplevel", NULL));

	*changed = false;
	if (!top)
		return fail(err, ERR_FAILED, "%s is not in a git repository", root);
	if (!file_is_within(board, top))
		return fail(err, ERR_FAILED, "the board, %s, is outside this worktree", board);

	g_autofree char *workspace = g_strconcat(".", root + strlen(top), NULL);
	g_autofree char *archive = archive_path(board + strlen(top) + 1);
	const struct driver drivers[] = { { board + strlen(top) + 1, workspace, "" },
					  { archive, workspace, "--archive " } };
	for (size_t i = 0; i < COUNT(drivers); i++)
		if (!install_driver(&git, &drivers[i], changed, err))
			return false;
	return true;
}
