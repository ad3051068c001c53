#include "git/board/merge_history.h"

#include "base/file.h"
#include "base/text.h"
#include "board/worktree.h"
#include "git/git.h"

#define MAX_TIMES_SEARCHED 500 /* more would make one argument too long */
#define LARGEST_LIST ((size_t)64 << 20)
#define HEX_DIGITS "0123456789abcdef"

static GString *read_blob(const struct merge_history *own, const char *name)
{
	return git_run(&(struct git){ .cwd = own->folder }, NULL, "cat-file", "blob", name, NULL);
}

/* Git also merges common ancestors and stashed changes, and those have other histories. */
static bool commits_hold_texts(const struct merge_history *own)
{
	for (int side = VERSION_OURS; side < VERSION_COUNT; side++) {
		g_autofree char *name = g_strdup_printf("%s:./%s", own->commits[side], own->file);
		g_autoptr(GString) text = read_blob(own, name);
		if (!text || !own->texts[side] ||
		    !span_same(span_of_string(text), span_of_bytes(own->texts[side])))
			return false;
	}
	return true;
}

/* Without --full-history, git leaves out a branch that added a task and removed it again. */
static GString *log_file(const struct merge_history *own, enum version side,
			 enum history_reach reach, const char *filter)
{
	const enum version other = side == VERSION_OURS ? VERSION_THEIRS : VERSION_OURS;
	g_autofree char *commits = g_strdup(own->commits[side]);

	if (reach == HISTORY_OWN)
		text_take(&commits, g_strconcat(own->commits[other], "..", commits, NULL));
	return git_run(&(struct git){ .cwd = own->folder }, NULL, "--literal-pathspecs", "log",
		       "--full-history", "--no-merges", "--no-follow", "--no-renames",
		       "--no-textconv", "--no-show-signature", "--no-color", "--text", "--raw",
		       "--no-abbrev", "--format=", filter, commits, "--", own->file, NULL);
}

static bool may_mention(const struct board_history *history, enum version side,
			const GPtrArray *times)
{
	const struct merge_history *own = (const struct merge_history *)history;
	g_autoptr(GString) filter = g_string_new("-G");

	if (times->len > MAX_TIMES_SEARCHED)
		return commits_hold_texts(own);
	for (guint i = 0; i < times->len; i++) {
		g_autofree char *pattern =
			g_strcanon(g_strdup(times->pdata[i]), G_CSET_DIGITS, '.');
		g_string_append_printf(filter, "%s%s", i > 0 ? "|" : "", pattern);
	}

	g_autoptr(GString) found = log_file(own, side, HISTORY_OWN, filter->str);
	return found && found->len > 0 && commits_hold_texts(own);
}

static void step_clear(void *data)
{
	struct board_step *step = data;

	g_free(step->before);
	g_free(step->after);
}

/* A line of the log is ":MODE MODE BEFORE AFTER STATUS<tab>PATH". */
static GArray *list_steps(const struct board_history *history, enum version side,
			  enum history_reach reach, gint64 since)
{
	g_autofree char *filter =
		g_strdup_printf("--max-age=%" G_GINT64_FORMAT, MAX(since, 0) / 1000);
	g_autoptr(GString) log =
		log_file((const struct merge_history *)history, side, reach, filter);
	g_auto(GStrv) lines = text_split(log ? log->str : "", "\n");
	GArray *steps = g_array_new(FALSE, FALSE, sizeof(struct board_step));

	g_array_set_clear_func(steps, step_clear);
	for (char **line = lines; *line; line++) {
		g_auto(GStrv) words = g_strsplit(*line, " ", 5);
		if (**line != ':' || g_strv_length(words) < 5)
			continue;

		const struct board_step step = { g_strdup(words[2]), g_strdup(words[3]) };
		g_array_append_val(steps, step);
	}
	return steps;
}

static struct board *read_board(const struct board_history *history, const char *name)
{
	GString *blob = read_blob((const struct merge_history *)history, name);

	if (!blob)
		return NULL;

	g_autoptr(GBytes) text = g_string_free_to_bytes(blob);
	return board_parse(text, NULL);
}

/* Returns the id of a commit that starts `text`, or NULL. */
static char *leading_commit(const char *text)
{
	const size_t len = strspn(text, HEX_DIGITS);

	return len >= 40 ? g_strndup(text, len) : NULL;
}

/* A merge tells its driver the name of each commit that it merges, in GITHEAD_<commit>. */
static char *merged_commit(void)
{
	g_auto(GStrv) names = g_listenv();

	for (char **name = names; *name; name++)
		if (g_str_has_prefix(*name, "GITHEAD_"))
			return leading_commit(*name + strlen("GITHEAD_"));
	return NULL;
}

/* A rebase has already added the line "pick COMMIT SUBJECT" to its list of what is done. */
static char *picked_commit(const char *folder)
{
	g_autofree char *path = git_line(git_run(&(struct git){ .cwd = folder }, NULL, "rev-parse",
						 "--path-format=absolute", "--git-path",
						 "rebase-merge/done", NULL));
	g_autoptr(GBytes) done = path ? file_read(path, LARGEST_LIST, NULL) : NULL;
	g_auto(GStrv) lines = text_split(done ? span_of_bytes(done).start : "", "\n");

	if (!*lines)
		return NULL;

	const char *space = strchr(lines[g_strv_length(lines) - 1], ' ');
	return space ? leading_commit(space + 1) : NULL;
}

static char *their_commit(const char *folder, enum merge_stage stage)
{
	const bool is_rebasing = worktree_is_rebasing(folder);

	if (stage == MERGE_STOPPED)
		return git_line(git_run(&(struct git){ .cwd = folder }, NULL, "rev-parse",
					"--verify", is_rebasing ? "REBASE_HEAD" : "MERGE_HEAD",
					NULL));
	return is_rebasing ? picked_commit(folder) : merged_commit();
}

bool merge_history_open(struct merge_history *history, const char *path, enum merge_stage stage,
			GBytes *const texts[VERSION_COUNT])
{
	*history = (struct merge_history){
		.history = { may_mention, list_steps, read_board },
		.folder = g_path_get_dirname(path),
		.file = g_path_get_basename(path),
		.commits[VERSION_OURS] = g_strdup("HEAD"),
		.texts = texts,
	};
	history->commits[VERSION_THEIRS] = their_commit(history->folder, stage);
	return history->commits[VERSION_THEIRS] != NULL;
}

void merge_history_clear(struct merge_history *history)
{
	g_free(history->folder);
	g_free(history->file);
	for (int version = 0; version < VERSION_COUNT; version++)
		g_free(history->commits[version]);
	*history = (struct merge_history){ 0 };
}
