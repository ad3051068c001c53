#include "ops/cmd/find_tasks.h"

#include "base/text.h"
#include "board/archive.h"
#include "board/describe.h"
#include "board/details/subtasks.h"
#include "board/details/timeline.h"
#include "git/user.h"
#include "ops/cmd/pulls.h"
#include "ops/handlers.h"
#include "run/card_sync.h"

#define RECENT_DONE 10 /* the done tasks that a terminal's list has */

struct search_context tasks_search_context(const struct workspace *workspace,
					   const struct board *board)
{
	return (struct search_context){
		.board = board,
		.filters = json_get(workspace->config->tree, "filters"),
		.my_names = user_aliases,
		.root = workspace->root,
	};
}

/* The items of a list argument, each of which may name several values with commas between. */
static char **values_of(const cJSON *args, const char *name)
{
	g_auto(GStrv) texts = json_texts(json_get(args, name));
	g_autofree char *joined = g_strjoinv(",", texts);

	return text_split(joined, ",");
}

static bool read_columns(struct query *query, const cJSON *args, GError **err)
{
	g_auto(GStrv) statuses = values_of(args, "status");
	g_auto(GStrv) priorities = values_of(args, "priority");
	enum status status;
	enum priority priority;

	for (char **word = statuses; *word; word++) {
		if (!status_parse(*word, &status, err))
			return false;
		query->statuses |= 1U << status;
	}
	for (char **word = priorities; *word; word++) {
		if (!priority_parse(*word, &priority, err))
			return false;
		query->priorities |= 1U << priority;
	}
	return true;
}

static bool read_query(struct query *query, const struct search_context *context, const cJSON *args,
		       GError **err)
{
	const char *plan = json_string(args, "plan"), *parent = json_string(args, "parent");
	const cJSON *item;

	cJSON_ArrayForEach(item, json_get(args, "tags"))
		query_add_tag(query, item->valuestring);
	cJSON_ArrayForEach(item, json_get(args, "assignee"))
		search_add_assignee(query, context, item->valuestring);
	cJSON_ArrayForEach(item, json_get(args, "filter"))
		if (!search_add_filter(query, context, item->valuestring, err))
			return false;
	if (!text_empty(plan) && !search_set_plan(query, plan, err))
		return false;
	if (!text_empty(parent) && !search_set_parent(query, context, parent, err))
		return false;
	query->ready = json_bool(args, "ready", false);
	return read_columns(query, args, err) &&
	       search_read(query, context, text_or(json_string(args, "text"), ""), err);
}

static struct board *read_archive(const struct session *session, const struct board *board,
				  GError **err)
{
	g_autofree char *path = store_real_path(session->workspace->store);

	return archive_read(path, board, err);
}

/* Whoever searches for an id wants that task before those that mention it. */
static void put_named_first(GArray *rows, const struct query *query, const struct board *board)
{
	const char *id = query_named_id(query);
	const gssize named = id ? board_position(board, id) : -1;

	for (guint i = 0; named >= 0 && i < rows->len; i++) {
		const guint row = g_array_index(rows, guint, i);
		if (row != (guint)named)
			continue;
		g_array_remove_index(rows, i);
		g_array_prepend_val(rows, row);
		return;
	}
}

/* A search or a flag other than --sort shows that the person looks for more than recent work. */
static bool asks_for_overview(const cJSON *args)
{
	for (const cJSON *arg = args->child; arg; arg = arg->next)
		if (!text_is(arg->string, "sort"))
			return false;
	return true;
}

/* `rows` is as query_rows() gives it, so the done tasks come last, with the newest first. */
static void leave_out_old_done(GArray *rows, struct reply *reply)
{
	guint end = 0;

	while (end < rows->len &&
	       board_row_summary(reply->board, g_array_index(rows, guint, end))->status !=
		       STATUS_DONE)
		end++;
	end += RECENT_DONE;
	if (end >= rows->len)
		return;
	reply->left_out = rows->len - end;
	g_array_set_size(rows, end);
}

/* "-tbug" excludes a word, as "-test" does. If there is a tag "bug", the flag was likely meant. */
static void notice_joined_tags(const char *search, struct reply *reply)
{
	g_auto(GStrv) words = text_split(search, " ");

	for (char **word = words; *word; word++) {
		if (!g_str_has_prefix(*word, "-t") || !(*word)[2])
			continue;

		g_auto(Query) tagged = { 0 };
		query_add_tag(&tagged, *word + 2);

		g_autoptr(GArray) rows = query_rows(&tagged, reply->board);
		if (rows->len)
			reply_notice(reply, "%s excludes the word '%s'; for the tag, use -t %s",
				     *word, *word + 1, *word + 2);
	}
}

bool tasks_list(const struct session *session, const cJSON *args, struct reply *reply, GError **err)
{
	g_auto(Query) query = { 0 };
	const char *order = text_or(json_string(args, "sort"), sort_names[SORT_BOARD]);
	const int sort = text_index(order, sort_names);

	if (sort < 0) {
		g_autofree char *valid = text_join(sort_names, ", ");
		return fail(err, ERR_USAGE, "cannot sort by '%s'; use one of %s", order, valid);
	}
	if (!reply_read_board(reply, session, err))
		return false;
	if (json_bool(args, "archived", false)) {
		g_autoptr(Board) board = reply->board;
		reply->board = read_archive(session, board, err);
		if (!reply->board)
			return false;
	}

	const struct search_context context =
		tasks_search_context(session->workspace, reply->board);
	if (!read_query(&query, &context, args, err))
		return false;

	g_autoptr(GArray) rows = query_rows(&query, reply->board);
	notice_joined_tags(text_or(json_string(args, "text"), ""), reply);
	/* The parent of archived tasks need not be in the archive. */
	const bool needs_parent = !text_empty(query.parent) && !json_bool(args, "archived", false);
	if (rows->len == 0 && needs_parent && !board_require(reply->board, query.parent, err))
		return false;
	if (session->prints_to_terminal && asks_for_overview(args))
		leave_out_old_done(rows, reply);
	if (sort == SORT_BOARD)
		put_named_first(rows, &query, reply->board);
	else
		query_sort(reply->board, rows, (enum sort)sort);
	g_ptr_array_unref(reply->tasks);
	reply->tasks = query_tasks(reply->board, rows);
	reply->form = REPLY_TASKS;
	return true;
}

static GArray *tasks_timeline(const struct workspace *workspace, const struct task *task)
{
	g_autofree char *path = store_real_path(workspace->store);
	g_autofree char *history_dir = state_board_folder(workspace->state, path);
	GArray *timeline = timeline_read(task, history_dir);

	/* Asking git takes as long as all the rest, which a task that was only created is spared.
	 */
	for (guint i = 0; timeline->len > 1 && i < timeline->len; i++) {
		struct timeline_entry *entry = &g_array_index(timeline, struct timeline_entry, i);
		if (entry->is_own)
			text_take(&entry->by, g_strdup(user_name(workspace->root)));
	}
	return timeline;
}

/*
 * Looks on the board, then in the archive, and then among the former ids of the board's tasks. The
 * reply keeps the archive once it has been read.
 */
static const struct task *find_anywhere(const struct session *session, const char *id,
					struct reply *reply, GError **err)
{
	const struct task *task = board_find(reply->board, id);

	if (task)
		return task;
	if (is_plan_id(id))
		return fail_null(err, ERR_USAGE, "%s is a plan's id; 'status %s' shows a plan", id,
				 id);
	if (!reply->archive)
		reply->archive = read_archive(session, reply->board, err);
	if (!reply->archive)
		return NULL;
	task = board_find(reply->archive, id);
	if (task)
		return task;
	task = board_find_by_former_id(reply->board, id);
	if (!task)
		return board_require(reply->board, id, err);
	reply_notice(reply, "%s is a former id of %s", id, task->id);
	return task;
}

static void set_progress(struct reply *reply, const struct board *board, const struct task *task)
{
	const struct progress progress = subtasks_progress(board, task->id);

	if (progress.total == 0)
		return;

	cJSON *counts = cJSON_CreateObject();
	json_set_int(counts, "done", progress.done);
	json_set_int(counts, "total", progress.total);
	reply_set_extra(reply, task, "progress", counts);
}

static void show_task(const struct session *session, const struct task *task, struct reply *reply)
{
	const bool is_archived = board_find(reply->board, task->id) != task;
	const struct board *board = is_archived ? reply->archive : reply->board;

	if (reply->text->len)
		g_string_append_c(reply->text, '\n');
	reply_add_task(reply, board, task);
	describe_task(reply->text, board, task);
	if (is_archived) {
		reply_notice(reply, "%s is in the archive; 'archive --restore %s' brings it back",
			     task->id, task->id);
		reply_set_extra(reply, task, "archived", cJSON_CreateTrue());
	} else {
		pulls_show(session, board, task, reply);
	}
	set_progress(reply, board, task);

	/* A model gets the task's JSON, so it has no use for the text. */
	if (session->actor == ACTOR_MODEL)
		return;

	g_autoptr(GArray) timeline = tasks_timeline(session->workspace, task);
	const bool tells_more_than_creation = timeline->len > 1 || task->comments;
	if (tells_more_than_creation)
		describe_timeline(g_string_append(reply->text, "\nHistory\n"), timeline);
}

bool tasks_show(const struct session *session, const cJSON *args, struct reply *reply, GError **err)
{
	g_auto(GStrv) ids = json_texts(json_get(args, "id"));

	if (!*ids)
		return fail(err, ERR_USAGE, "show needs ID");
	if (!reply_read_board(reply, session, err))
		return false;
	for (char **id = ids; *id; id++) {
		const struct task *task = find_anywhere(session, *id, reply, err);
		if (!task)
			return false;
		show_task(session, task, reply);
	}
	return true;
}

bool tasks_history(const struct session *session, const cJSON *args, struct reply *reply,
		   GError **err)
{
	if (!reply_read_board(reply, session, err))
		return false;

	const struct task *task = find_anywhere(session, json_string(args, "id"), reply, err);
	if (!task)
		return false;

	g_autoptr(GArray) timeline = tasks_timeline(session->workspace, task);
	describe_timeline(reply->text, timeline);
	reply->json = timeline_json(timeline);
	return true;
}
