#include "workcopy/hazards/deletions.h"

#include "base/file.h"
#include "base/text.h"
#include "workcopy/file_times.h"

#define RECENT_MOVES "--max-count=50" /* of HEAD */

gint64 deletions_folder_time(const char *root, const char *path)
{
	g_autofree char *folder = g_path_get_dirname(path);
	g_autofree char *full = g_build_filename(root, folder, NULL);
	struct stat st;

	if (stat(full, &st) == 0)
		return time_changed(&st);
	if (text_is(folder, "."))
		return G_MAXINT64;
	return deletions_folder_time(root, folder);
}

static void add_if_gone(GArray *deletions, const char *root, const char *path, gint64 latest)
{
	g_autofree char *full = g_build_filename(root, path, NULL);

	if (file_exists(full))
		return;

	const gint64 folder_time = deletions_folder_time(root, path);
	const struct deletion deletion = { g_strdup(path), MIN(latest, folder_time) };
	g_array_append_val(deletions, deletion);
}

/* A line of the reflog is "COMMIT HEAD@{SECONDS}". This returns the end of that second. */
static gint64 time_of_move(const char *line)
{
	const char *brace = strchr(line, '{');

	if (!brace)
		return G_MAXINT64;
	return (g_ascii_strtoll(brace + 1, NULL, 10) + 1) * NANOSECONDS;
}

/* `moves` are the lines of the reflog, the newest first. */
static bool add_moves(GArray *deletions, const char *root, char *const *moves)
{
	g_autoptr(GString) pairs = g_string_new(NULL);

	for (char *const *move = moves; move[1]; move++)
		g_string_append_printf(pairs, "%.*s %.*s\n", (int)strcspn(move[0], " "), move[0],
				       (int)strcspn(move[1], " "), move[1]);
	if (pairs->len == 0)
		return true;

	const struct git git = { root, .input = span_of_string(pairs) };
	g_autoptr(GString) diffs =
		git_run(&git, NULL, "diff-tree", "--stdin", "--always", "-r", "-z", "--raw",
			"--no-renames", "--relative", "--diff-filter=D", NULL);
	if (!diffs)
		return false;

	/* Git names each commit, and then gives a header and a path for each of its deletions. */
	gint64 time = G_MAXINT64;
	for (const char *item = NULL; git_next(diffs, &item);) {
		if (*item != ':' && *moves)
			time = time_of_move(*moves++);
		else if (git_next(diffs, &item))
			add_if_gone(deletions, root, item, time);
	}
	return true;
}

static void deletion_clear(void *deletion)
{
	g_free(((struct deletion *)deletion)->path);
}

static bool add_committed(GArray *deletions, const char *root)
{
	g_autoptr(GString) reflog = git_run(&(struct git){ root }, NULL, "log", "--walk-reflogs",
					    RECENT_MOVES, "--no-show-signature", "--date=unix",
					    "--format=%H %gd", "HEAD", "--", NULL);

	if (!reflog)
		return false;
	g_auto(GStrv) moves = text_split(reflog->str, "\n");
	return *moves && add_moves(deletions, root, moves);
}

GArray *deletions_find(const struct shadow_repo *repo)
{
	const char *const list_uncommitted[] = { "diff-index",
						 "-z",
						 "--name-only",
						 "--no-renames",
						 "--relative",
						 "--ignore-submodules",
						 "--diff-filter=D",
						 "HEAD",
						 "--",
						 NULL };
	const char *root = repo->workspace->root;
	g_autoptr(GArray) deletions = g_array_new(FALSE, FALSE, sizeof(struct deletion));

	g_array_set_clear_func(deletions, deletion_clear);
	if (!repo->top)
		return NULL;

	struct git_async *listing = git_start(&(struct git){ root }, list_uncommitted);
	const bool has_reflog = add_committed(deletions, root);
	g_autoptr(GString) uncommitted = git_finish(listing, NULL);
	if (!has_reflog || !uncommitted)
		return NULL;
	for (const char *path = NULL; git_next(uncommitted, &path);)
		add_if_gone(deletions, root, path, G_MAXINT64);
	return g_steal_pointer(&deletions);
}
