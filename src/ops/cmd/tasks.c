/* The operations that add, list, show, change and remove tasks. */
#include "ops/handlers.h"

#include "base/text.h"
#include "board/details/subtasks.h"
#include "board/edit.h"
#include "board/fields.h"
#include "git/user.h"
#include "ops/cmd/find_tasks.h"
#include "ops/task_args.h"
#include "run/card_sync.h"
#include "run/upkeep/damage.h"
#include "sandbox/network/registry_hosts.h"

/* Rows that are set aside are named when the board is changed, as when it is read. */
static bool begin(const struct session *session, struct transaction *transaction,
		  struct reply *reply, GError **err)
{
	if (!store_begin(session->workspace->store, transaction, err))
		return false;
	for (const char *const *notice = board_notices(transaction->board); *notice; notice++)
		reply_notice(reply, "%s: %s", session->workspace->config->store_path, *notice);
	return true;
}

static enum cards_editor editor_of(const struct session *session, const cJSON *args)
{
	if (session->actor == ACTOR_MODEL)
		return CARDS_BY_MODEL;
	if (session->actor == ACTOR_PERSON && json_bool(args, "approve", false))
		return CARDS_ON_SHEET;
	return CARDS_BY_USER;
}

/* Saves the board if the editor may make its changes, and lets the plans that run follow them. */
static bool commit(const struct session *session, const cJSON *args,
		   struct transaction *transaction, const char *label, GError **err)
{
	const enum cards_editor editor = editor_of(session, args);

	if (!cards_check(session->workspace, transaction->board, editor, err))
		return false;
	if (!session_commit(session, transaction, label, err))
		return false;
	return cards_follow(session->workspace, transaction, editor, err);
}

static bool has_plan(const struct board *board, const char *id)
{
	g_autoptr(BoardPlans) plans = plans_new(board);

	return plans_entry(plans, id) != NULL;
}

static const struct task *add_task(struct board *board, const cJSON *fields, GError **err)
{
	const char *plan = json_string(fields, "plan");

	if (plan && !has_plan(board, plan))
		return fail_null(err, ERR_FAILED, "there is no plan %s on this board", plan);
	return edit_add(board, fields, err);
}

static bool preview_add(struct board *board, const cJSON *args, GError **err)
{
	g_autoptr(cJSON) fields = task_args_new_fields(args);

	return add_task(board, fields, err) != NULL;
}

/* Returns the arguments with the hosts that "registries" stands for. The caller frees. */
static cJSON *with_registries(const struct session *session, const cJSON *args)
{
	g_autoptr(cJSON) tasks = cJSON_CreateArray();
	cJSON *task = cJSON_CreateObject();
	cJSON *changed = cJSON_Duplicate(args, true);

	json_set_copy(task, "network", json_get(args, TASK_ARG_HOSTS));
	json_set_copy(task, "services", json_get(args, "services"));
	cJSON_AddItemToArray(tasks, task);
	if (registry_hosts_fill_in(session->workspace, tasks)) {
		json_set_copy(changed, TASK_ARG_HOSTS, json_get(task, "network"));
		json_set_copy(changed, "services", json_get(task, "services"));
	}
	return changed;
}

/* A model is not the user, so it must name whom it means. */
static bool assign_to_user(const struct session *session, cJSON *fields, GError **err)
{
	if (!text_is(json_string(fields, "assignee"), "@me"))
		return true;
	if (session->actor == ACTOR_MODEL)
		return fail(err, ERR_USAGE,
			    "only a person can assign to @me; give the assignee's name");
	json_set_string(fields, "assignee", user_name(session->workspace->root));
	return true;
}

static bool add(const struct session *session, const cJSON *given, struct reply *reply,
		GError **err)
{
	g_auto(Transaction) transaction = { 0 };
	g_autoptr(cJSON) args = with_registries(session, given);
	g_autoptr(cJSON) fields = task_args_new_fields(args);

	json_set_string(fields, "createdBy", session_by(session));
	json_set_string(fields, "sessionId", session->conversation);
	if (!assign_to_user(session, fields, err) || !begin(session, &transaction, reply, err))
		return false;
	const struct task *task = add_task(transaction.board, fields, err);
	if (!task)
		return false;
	g_autofree char *label = g_strconcat("add ", task->id, NULL);
	reply_add_task(reply, transaction.board, task);
	g_string_append_printf(reply->text, "%s\n", task->id);
	return commit(session, args, &transaction, label, err);
}

/* Returns each id once, however it was spelled. */
static char **ids_of(const cJSON *args)
{
	g_auto(GStrv) given = json_texts(json_get(args, "id"));
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GStrvBuilder) ids = g_strv_builder_new();

	for (char **id = given; *id; id++)
		if (g_hash_table_add(seen, id_normal(*id, 'T')))
			g_strv_builder_add(ids, *id);
	return g_strv_builder_end(ids);
}

/* People write "move 3 done", which gives the status as an id. */
static bool check_no_status(const struct board *board, char **ids, GError **err)
{
	for (; *ids; ids++)
		if (status_of(span_of(*ids)) >= 0 && !board_find(board, *ids))
			return fail(err, ERR_USAGE,
				    "'%s' is no task; for the column, write --status %s", *ids,
				    *ids);
	return true;
}

static bool preview_edit(struct board *board, const cJSON *args, GError **err)
{
	g_auto(GStrv) ids = ids_of(args);
	const char *comment = json_string(args, "comment"), *by = json_string(args, "commentBy");

	for (char **id = ids; *id; id++) {
		const struct task *task = board_require(board, *id, err);
		if (!task)
			return false;
		g_autoptr(cJSON) old = NULL;
		if (!json_bool(args, "set", false))
			old = task_json(task);
		g_autoptr(cJSON) fields = task_args_fields(args, old);
		if (!fields->child && !comment)
			return fail(err, ERR_USAGE,
				    "nothing to change; name a field, such as --status");
		if (!edit_check_rev(task, json_string(args, "rev"), fields, json_get(args, "base"),
				    err))
			return false;
		if (!edit_change(board, *id, fields, err))
			return false;
		if (comment && !edit_comment(board, *id, by, comment, err))
			return false;
	}
	return true;
}

static bool preview_move(struct board *board, const cJSON *args, GError **err)
{
	g_auto(GStrv) ids = ids_of(args);
	const char *before = json_string(args, "before"), *named = json_string(args, "status");

	for (char **id = ids; *id; id++) {
		const struct task *column_task = board_require(board, before ? before : *id, err);
		if (!column_task)
			return false;
		enum status status = column_task->status;
		if (named && !status_parse(named, &status, err))
			return false;
		if (!edit_place(board, *id, status, before, err))
			return false;
	}
	return true;
}

static bool preview_remove(struct board *board, const cJSON *args, GError **err)
{
	g_auto(GStrv) given = ids_of(args);
	g_auto(GStrv) ids = cards_take_plans(board, text_list(given), err);

	if (!ids)
		return false;
	for (char **id = ids; *id; id++) {
		const struct task *task = board_require(board, *id, err);
		if (!task || !edit_check_rev(task, json_string(args, "rev"), NULL, NULL, err))
			return false;
	}
	return edit_remove(board, text_list(ids), err);
}

static char *label_of(const char *verb, char **ids)
{
	g_autofree char *first = id_normal(text_or(*ids, ""), 'T');

	if (g_strv_length(ids) == 1)
		return g_strdup_printf("%s %s", verb, first);
	return g_strdup_printf("%s %u tasks", verb, g_strv_length(ids));
}

static void reply_removed(struct reply *reply, const struct board *before, const char *id)
{
	const struct task *task = board_find(before, id);

	if (!task) {
		g_string_append_printf(reply->text, "removed %s and its tasks\n", id);
		return;
	}

	g_autofree char *title = text_clean(task->title, TEXT_LINE);
	reply_add_task(reply, before, task);
	g_string_append_printf(reply->text, "removed %s %s\n", task->id, title);
}

static void note_open_subtasks(struct reply *reply, const struct board *board,
			       const struct task *task)
{
	const struct progress progress = subtasks_progress(board, task->id);

	if (progress.done < progress.total)
		reply_notice(reply, "%s is done, but only %u of its %u subtasks are", task->id,
			     progress.done, progress.total);
}

static void reply_changed(struct reply *reply, const struct transaction *transaction,
			  const char *id)
{
	const struct board *board = transaction->board;
	const struct task *task = board_find(board, id);

	if (!task)
		return;
	if (task->status == STATUS_DONE &&
	    board_find(transaction->before, id)->status != STATUS_DONE)
		note_open_subtasks(reply, board, task);

	g_autofree char *title = text_clean(task->title, TEXT_LINE);
	reply_add_task(reply, board, task);
	g_string_append_printf(reply->text, "%s %s %s\n", task->id, status_names[task->status],
			       title);
}

/* As commit(), but a plan can go even if its journal takes no more records. */
static bool commit_removal(const struct session *session, const cJSON *args,
			   struct transaction *transaction, const char *label, struct reply *reply,
			   GError **err)
{
	const enum cards_editor editor = editor_of(session, args);
	g_auto(GStrv) ids = ids_of(args);

	if (!cards_check(session->workspace, transaction->board, editor, err))
		return false;
	if (!session_commit(session, transaction, label, err))
		return false;
	for (char **id = ids; *id; id++)
		if (!damage_follow_removal(session->workspace, transaction, *id, reply->notice,
					   err))
			return false;
	return cards_follow(session->workspace, transaction, editor, err);
}

/* Saves what an operation's preview does. The result is the tasks as they are, or last were. */
static bool save(const char *name, const struct session *session, const cJSON *args,
		 struct reply *reply, GError **err)
{
	const struct op *op = op_find(name);
	g_auto(Transaction) transaction = { 0 };
	g_auto(GStrv) ids = ids_of(args);
	g_autofree char *label = label_of(name, ids);
	const bool removes = op->preview == preview_remove;

	if (!*ids)
		return fail(err, ERR_USAGE, "%s needs ID", name);
	if (!begin(session, &transaction, reply, err))
		return false;
	if (!removes && !check_no_status(transaction.board, ids, err))
		return false;
	if (!op->preview(transaction.board, args, err))
		return false;
	if (removes && !commit_removal(session, args, &transaction, label, reply, err))
		return false;
	if (!removes && !commit(session, args, &transaction, label, err))
		return false;
	for (char **id = ids; *id; id++) {
		if (removes)
			reply_removed(reply, transaction.before, *id);
		else
			reply_changed(reply, &transaction, *id);
	}
	return true;
}

static bool edit(const struct session *session, const cJSON *given, struct reply *reply,
		 GError **err)
{
	g_autoptr(cJSON) args = with_registries(session, given);

	if (!assign_to_user(session, args, err))
		return false;
	/* No operation takes this argument, so nobody can sign with another's name. */
	if (json_has(args, "comment"))
		json_set_string(args, "commentBy",
				session->actor == ACTOR_MODEL
					? BY_MODEL
					: user_name(session->workspace->root));
	return save("edit", session, args, reply, err);
}

static bool move(const struct session *session, const cJSON *args, struct reply *reply,
		 GError **err)
{
	if (!save("move", session, args, reply, err))
		return false;

	const struct task *moved = reply->tasks->pdata[0];
	if (json_has(args, "before") && moved->status == STATUS_DONE)
		reply_notice(reply,
			     "Done shows the newest first, so --before changes nothing there");
	return true;
}

static bool remove_tasks(const struct session *session, const cJSON *args, struct reply *reply,
			 GError **err)
{
	return save("rm", session, args, reply, err);
}

/* The arguments with which `edit` sets one thing on the tasks that `args` names. */
static cJSON *as_edit(const cJSON *args, const char *name, const char *value)
{
	cJSON *edit_args = json_object(name, value, NULL);

	json_set_copy(edit_args, "id", json_get(args, "id"));
	return edit_args;
}

static bool comment(const struct session *session, const cJSON *args, struct reply *reply,
		    GError **err)
{
	g_autoptr(cJSON) edit_args = as_edit(args, "comment", json_string(args, "text"));

	return edit(session, edit_args, reply, err);
}

static bool finish(const struct session *session, const cJSON *args, struct reply *reply,
		   GError **err)
{
	g_autoptr(cJSON) edit_args = as_edit(args, "status", status_names[STATUS_DONE]);

	return edit(session, edit_args, reply, err);
}

static bool start(const struct session *session, const cJSON *args, struct reply *reply,
		  GError **err)
{
	g_autoptr(cJSON) edit_args = as_edit(args, "status", status_names[STATUS_IN_PROGRESS]);

	return edit(session, edit_args, reply, err);
}

#define ARG_IDS(text)                                                                              \
	{                                                                                          \
		"id", ARG_LIST, ARG_REQUIRED, .value = "ID", .help = (text)                        \
	}
#define ARG_REV                                                                                    \
	{                                                                                          \
		"rev", .flag = "if-rev", .value = "REV", .help = "Only if it is still at this rev" \
	}

#define ARG_APPROVE                                                                                \
	{                                                                                          \
		"approve", ARG_FLAG, .help = "Made on a plan's sheet, so an approval covers it"    \
	}

const struct op task_ops[] = {
	{ "add", "task_create", "Add a task and print its id",
	  ARGS({ "title", ARG_WORDS, ARG_REQUIRED, .value = "TITLE", .help = "One line" },
	       { .make_rows = task_args_rows },
	       { "quick", ARG_FLAG, .flag = "quick", .letter = 'q',
		 .help = "Take #tag, @name, p:P1 and due:DAY off the title's end" },
	       { "plan", .flag = "plan", .value = "PLAN", .help = "The plan that it joins" },
	       ARG_APPROVE),
	  .run = add, .preview = preview_add },
	{ "list", "task_list", "List tasks, by column and in their order",
	  ARGS({ "text", ARG_WORDS, ARG_OPTIONAL, .value = "TEXT",
		 .help = "Words, #tag, @me, p:P1, is:overdue, due:friday; -TERM excludes",
		 .is_search = true },
	       { "filter", ARG_LIST, .flag = "filter", .value = "NAME", .letter = 'f',
		 .help = "A search that the config has under filters" },
	       { "status", ARG_LIST, .flag = "status", .value = "STATUS", .choices = status_names,
		 .letter = 's', .help = "In one of these columns" },
	       { "priority", ARG_LIST, .flag = "priority", .value = "PRIORITY",
		 .choices = priority_names, .letter = 'p', .help = "With one of these priorities" },
	       { "tags", ARG_LIST, .flag = "tag", .value = "TAG", .letter = 't',
		 .help = "With all of these tags" },
	       { "assignee", ARG_LIST, .flag = "assignee", .value = "NAME",
		 .help = "Assigned to one of these" },
	       { "plan", .flag = "plan", .value = "PLAN", .help = "In this plan" },
	       { "parent", .flag = "parent", .value = "ID", .help = "Subtasks of this task" },
	       { "ready", ARG_FLAG, .flag = "ready",
		 .help = "To do, not deferred, with every dependency done" },
	       { "all", ARG_FLAG, .flag = "all", .letter = 'a',
		 .help = "On a terminal, the older done tasks too" },
	       { "archived", ARG_FLAG, .flag = "archived",
		 .help = "In the archive, not on the board" },
	       { "sort", .flag = "sort", .value = "KEY", .choices = sort_names,
		 .help = "The order" }),
	  .run = tasks_list },
	{ "show", "task_get", "Show tasks whole, archived ones too", ARGS(ARG_IDS("The tasks")),
	  .run = tasks_show },
	{ "history", NULL, "Show a task's comments and changes", ARGS(ARG_ID("The task")),
	  .run = tasks_history },
	{ "edit", "task_update", "Change tasks; a flag adds to a list, or with '' clears it",
	  ARGS(ARG_IDS("The tasks"),
	       { "title", .flag = "title", .value = "TITLE", .help = "One line" },
	       { .make_rows = task_args_rows },
	       { "removeTags", ARG_LIST, .flag = "untag", .value = "TAG",
		 .help = "Tags to take off" },
	       { "removeDependsOn", ARG_LIST, .flag = "not-after", .value = "ID",
		 .help = "Dependencies to take off" },
	       { "comment", ARG_LONG_TEXT, .flag = "comment", .value = "TEXT",
		 .help = "A comment to add" },
	       { "set", ARG_FLAG, .flag = "set", .help = "Lists are replaced, not added to" },
	       ARG_REV,
	       { "base", ARG_OBJECT,
		 .help = "The changed fields as they were at rev, for merging" },
	       ARG_APPROVE),
	  .run = edit, .preview = preview_edit },
	{ "start", NULL, "Put tasks in progress", ARGS(ARG_IDS("The tasks")), .run = start },
	{ "done", NULL, "Mark tasks as done", ARGS(ARG_IDS("The tasks")), .run = finish },
	{ "comment", NULL, "Add a comment to a task, under git's user name",
	  ARGS(ARG_ID("The task"),
	       { "text", ARG_WORDS, ARG_REQUIRED, .value = "TEXT", .help = "Markdown" }),
	  .run = comment },
	{ "move", NULL, "Put tasks at the end of a column, or before another task",
	  ARGS(ARG_IDS("The tasks"),
	       { "status", .flag = "status", .value = "STATUS", .choices = status_names,
		 .letter = 's', .help = "The column" },
	       { "before", .flag = "before", .value = "ID",
		 .help = "The task that they go before" }),
	  .run = move, .preview = preview_move },
	{ "rm", "task_delete", "Remove tasks, or plans with their tasks",
	  ARGS(ARG_IDS("The tasks or plans"), ARG_REV, ARG_APPROVE), .run = remove_tasks,
	  .frees_space = true, .preview = preview_remove },
	{ 0 },
};
