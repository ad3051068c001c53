#include "git/history_folder.h"

#include "base/file.h"
#include "base/text.h"

#define COMMIT_FORMAT "--format=%H%n%P%nauthor %an <%ae> %ad%ncommitter %cn <%ce> %cd%n%B"
#define SCRATCH_REF "refs/replacing"
#define TREE_PREFIX "tree "

/* The parts of a commit in that format. The message takes all further lines. */
enum commit_line {
	COMMIT_ID,
	COMMIT_PARENTS,
	COMMIT_AUTHOR,
	COMMIT_COMMITTER,
	COMMIT_MESSAGE,
	COMMIT_LINES,
};

void folder_history_clear(struct folder_history *history)
{
	git_ok(history->objects);
	git_ok(history->replacements);
	*history = (struct folder_history){ 0 };
}

/* Returns an array of the commits' lines. */
static GPtrArray *read_commits(const struct git *git, const char *commit, const char *known,
			       GError **err)
{
	g_autofree char *range = known ? g_strconcat(known, "..", commit, NULL) : g_strdup(commit);
	g_autoptr(GPtrArray) commits = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
	g_autoptr(GString) log =
		git_run(git, err, "log", "-z", "--date=raw", COMMIT_FORMAT, range, "--", NULL);

	if (!log)
		return NULL;
	for (const char *item = NULL; git_next(log, &item);) {
		char **lines = g_strsplit(item, "\n", COMMIT_LINES);
		g_ptr_array_add(commits, lines);
		if (g_strv_length(lines) != COMMIT_LINES)
			return fail_null(err, ERR_FAILED, "git cannot describe a commit");
	}
	return g_steal_pointer(&commits);
}

/* Runs a git that answers with a line for each commit, and returns the lines. */
static char **ask_for_each(struct git git, const char *const *args, const GString *input,
			   const GPtrArray *commits, GError **err)
{
	git.input = span_of_string(input);
	g_autoptr(GString) said = git_runv(&git, args, err);
	if (!said)
		return NULL;

	g_auto(GStrv) lines = text_split(said->str, "\n");
	if (g_strv_length(lines) != commits->len)
		return fail_null(err, ERR_FAILED, "git did not answer for each commit");
	return g_steal_pointer(&lines);
}

/* A line starts with TREE_PREFIX and has the tree's id, if its commit has the folder. */
static char **find_trees(const struct git *git, const GPtrArray *commits, const char *folder,
			 GError **err)
{
	const char *const args[] = { "cat-file", "--batch-check=%(objecttype) %(objectname)",
				     NULL };
	g_autoptr(GString) names = g_string_new(NULL);

	for (guint i = 0; i < commits->len; i++) {
		char *const *lines = commits->pdata[i];
		g_string_append_printf(names, "%s:%s\n", lines[COMMIT_ID], folder);
	}
	return ask_for_each(*git, args, names, commits, err);
}

/* Its parents are the true ones, which git replaces in their turn. */
static void add_import(GString *script, char *const *lines, const char *tree_line)
{
	g_auto(GStrv) parents = text_split(lines[COMMIT_PARENTS], " ");

	g_string_append(script, "reset " SCRATCH_REF "\ncommit " SCRATCH_REF "\nmark :1\n");
	g_string_append_printf(script, "%s\n%s\ndata %zu\n%s\n", lines[COMMIT_AUTHOR],
			       lines[COMMIT_COMMITTER], strlen(lines[COMMIT_MESSAGE]),
			       lines[COMMIT_MESSAGE]);
	for (char **parent = parents; *parent; parent++)
		g_string_append_printf(script, "%s %s\n", parent == parents ? "from" : "merge",
				       *parent);
	g_string_append(script, "deleteall\n");
	if (g_str_has_prefix(tree_line, TREE_PREFIX))
		g_string_append_printf(script, "M 040000 %s \"\"\n",
				       tree_line + strlen(TREE_PREFIX));
	g_string_append(script, "\nget-mark :1\n");
}

/* Returns the ids of the replacements. */
static char **import_commits(const struct git *git, const GPtrArray *commits, char *const *trees,
			     GError **err)
{
	const char *const args[] = { "-c",	"fastimport.unpackLimit=0",	"fast-import",
				     "--quiet", "--date-format=raw-permissive", NULL };
	g_autoptr(GString) script = g_string_new(NULL);

	for (guint i = 0; i < commits->len; i++)
		add_import(script, commits->pdata[i], trees[i]);
	/* A ref that ends up empty is not written. */
	g_string_append(script, "reset " SCRATCH_REF "\n");
	return ask_for_each(*git, args, script, commits, err);
}

/* Lists the folder's trees and files, without those that it had at `known`. */
static GString *list_content(struct git git, char *const *trees, const char *folder,
			     const char *known, GError **err)
{
	g_autoptr(GString) revisions = g_string_new(NULL);

	for (; *trees; trees++)
		if (g_str_has_prefix(*trees, TREE_PREFIX))
			g_string_append_printf(revisions, "%s\n", *trees + strlen(TREE_PREFIX));
	if (known)
		g_string_append_printf(revisions, "^%s:%s\n", known, folder);
	git.input = span_of_string(revisions);
	return git_run(&git, err, "rev-list", "--objects", "--missing=allow-any",
		       "--ignore-missing", "--stdin", NULL);
}

bool folder_history_make(struct folder_history *history, const struct git *git, const char *folder,
			 const char *commit, const char *known, GError **err)
{
	g_autoptr(GPtrArray) commits = read_commits(git, commit, known, err);

	if (!commits)
		return false;
	g_auto(GStrv) trees = find_trees(git, commits, folder, err);
	if (!trees)
		return false;
	g_auto(GStrv) replacements = import_commits(git, commits, trees, err);
	if (!replacements)
		return false;
	history->objects = list_content(*git, trees, folder, known, err);
	if (!history->objects)
		return false;

	history->replacements = g_string_new(NULL);
	for (guint i = 0; i < commits->len; i++) {
		char *const *lines = commits->pdata[i];
		g_string_append_printf(history->objects, "%s\n%s\n", lines[COMMIT_ID],
				       replacements[i]);
		g_string_append_printf(history->replacements, "%s refs/replace/%s\n",
				       replacements[i], lines[COMMIT_ID]);
	}
	return true;
}
