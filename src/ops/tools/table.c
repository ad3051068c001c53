/* The tools: what each takes, and what it makes of its operation's reply. */
#include "ops/tools/table.h"

#include "base/text.h"
#include "ops/status.h"
#include "run/chat/chat.h"

#define TASKS_A_PAGE 50
#define SUMMARY_BYTES 400 /* bytes of a report in a list */

static void copy_members(cJSON *to, const cJSON *from, const char *const *names)
{
	for (; *names; names++)
		json_set_copy(to, *names, json_get(from, *names));
}
#define COPY(to, from, ...) copy_members(to, from, (const char *const[]){ __VA_ARGS__, NULL })

static GPtrArray *items_of(const cJSON *list)
{
	GPtrArray *items = g_ptr_array_new();

	cJSON *item;

	cJSON_ArrayForEach(item, list)
		g_ptr_array_add(items, item);
	return items;
}

static void note_shown(const struct use *use, const struct task *task)
{
	g_hash_table_insert(use->shown, g_strdup(task->id), g_strdup(task->rev));
}

static cJSON *task_row(const void *item)
{
	const struct task *task = item;
	cJSON *row =
		json_object("id", task->id, "title", task->title, "status",
			    status_names[task->status], "priority", priority_names[task->priority],
			    "assignee", task->assignee, "plan", task->plan, "parent", task->parent,
			    "due", task->due, "defer", task->defer, "rev", task->rev, NULL);

	if (*task->tags)
		json_set(row, "tags", json_from_texts(text_list(task->tags)));
	if (*task->depends_on)
		json_set(row, "dependsOn", json_from_texts(text_list(task->depends_on)));
	return row;
}

static bool task_list(struct use *use, GError **err)
{
	if (!use_op(use, use->op, use->args, err))
		return false;
	if (!use->page.limit)
		use->page.limit = TASKS_A_PAGE;

	const GPtrArray *tasks = use->reply.tasks;
	const guint count = page_list(use->result, "tasks", tasks, task_row, &use->page);
	for (guint i = 0; i < count; i++)
		note_shown(use, tasks->pdata[use->page.offset + i]);
	return true;
}

/* Where not all comments fit, the latest matter most. */
static void drop_early_comments(cJSON *task, size_t room)
{
	cJSON *comments = cJSON_GetObjectItemCaseSensitive(task, "comments");
	gint64 dropped = 0;

	if (!cJSON_IsArray(comments))
		return;

	g_autofree char *all = json_print(comments);
	for (size_t size = strlen(all); size > room && comments->child->next; dropped++) {
		g_autoptr(cJSON) first = cJSON_DetachItemViaPointer(comments, comments->child);
		g_autofree char *text = json_print(first);
		size -= strlen(text) + strlen(",");
	}
	if (dropped > 0)
		json_set_int(task, "earlierComments", dropped);
}

static bool task_get(struct use *use, GError **err)
{
	if (!use_op(use, use->op, use->args, err))
		return false;

	const struct task *task = use->reply.tasks->pdata[0];
	g_autoptr(cJSON) whole = task_json(task);
	const cJSON *field;
	cJSON_ArrayForEach(field, whole)
		if (!cJSON_IsNull(field) && !text_is(field->string, "notes") &&
		    !text_is(field->string, "order"))
			cJSON_AddItemToObject(use->result, field->string,
					      cJSON_Duplicate(field, true));
	COPY(use->result, json_get(use->reply.task_extras, task->id), "progress", "archived");
	drop_early_comments(use->result, use->page.room / 3);
	page_text(use->result, "notes", task->notes, &use->page);
	json_set_string(use->result, "rev", task->rev);
	note_shown(use, task);
	return true;
}

static bool task_create(struct use *use, GError **err)
{
	if (!use_op(use, use->op, use->args, err))
		return false;

	g_autoptr(cJSON) row = task_row(use->reply.tasks->pdata[0]);
	json_merge(use->result, row);
	note_shown(use, use->reply.tasks->pdata[0]);
	return true;
}

/* Without a rev, a change is to the task as the model last saw it. */
static void assume_rev(const struct use *use)
{
	const char *given = json_string(use->args, "id");
	g_autoptr(Board) board = store_read(use->session->workspace->store, NULL);
	if (!board)
		return;
	const struct task *task = board_find(board, given);

	if (task && !json_has(use->args, "rev"))
		json_set_string(use->args, "rev", g_hash_table_lookup(use->shown, task->id));
}

static bool task_update(struct use *use, GError **err)
{
	assume_rev(use);
	json_set_bool(use->args, "set", true);
	return task_create(use, err);
}

static bool task_delete(struct use *use, GError **err)
{
	assume_rev(use);
	if (!use_op(use, use->op, use->args, err))
		return false;

	const char *id = json_string(use->args, "id");
	if (use->reply.tasks->len) {
		const struct task *task = use->reply.tasks->pdata[0];
		id = task->id;
	}
	json_set_string(use->result, "deleted", id);
	return true;
}

static cJSON *job_row(const void *job)
{
	const char *summary = json_string(json_get(job, "report"), "summary");
	cJSON *row = cJSON_CreateObject();

	COPY(row, job, "id", "title", "state", "reason");
	if (summary) {
		g_autofree char *short_form = text_cut(summary, SUMMARY_BYTES);
		json_set_string(row, "summary", short_form);
	}
	return row;
}

static cJSON *planned_task_row(const void *entry)
{
	g_autoptr(cJSON) job = status_parse_task(entry);

	return job_row(job);
}

static cJSON *plan_row(const void *plan)
{
	cJSON *row = cJSON_CreateObject();

	COPY(row, plan, "id", "status", "summary", "problem", "tokens");
	return row;
}

static void show_plan(struct use *use, const cJSON *plan)
{
	g_autoptr(cJSON) head = plan_row(plan);
	g_autoptr(GPtrArray) tasks = items_of(json_get(plan, "tasks"));
	const cJSON *helper;

	json_merge(use->result, head);
	cJSON_ArrayForEach(helper, json_get(plan, "aides"))
		if (text_is(json_string(helper, "id"), json_string(plan, "id")) &&
		    !text_is(json_string(helper, "state"), state_names[STATE_PASSED]))
			json_set(use->result, "planner", job_row(helper));
	if (json_has(plan, "question")) {
		json_set_string(use->result, "next",
				"Only the user can answer, in dshboard or with 'dshboard say'. "
				"Pass the question on.");
		page_text(use->result, "question", json_string(plan, "question"), &use->page);
	} else if (json_has(plan, "answer") && !tasks->len) {
		page_text(use->result, "answer", json_string(plan, "answer"), &use->page);
	} else {
		page_list(use->result, "tasks", tasks, planned_task_row, &use->page);
	}
}

/* While a job is at work, its report is that of an earlier round. */
static void show_state(struct use *use)
{
	const cJSON *state = use->reply.json;
	const char *summary = json_string(json_get(state, "report"), "summary");

	if (json_has(state, "tasks")) {
		show_plan(use, state);
		return;
	}
	COPY(use->result, state, "id", "title", "state", "reason");
	const int named = text_index(json_string(state, "state"), state_names);
	if (summary && named >= 0 && state_has_ended((enum state)named))
		page_text(use->result,
			  text_is(json_string(state, "plan"), CHAT_ID) ? "answer" : "summary",
			  summary, &use->page);
}

static cJSON *waiting_args(const struct use *use, const char *id)
{
	cJSON *args = json_object("id", id, NULL);

	json_set_int(args, "seconds", MIN(json_int(use->given, "wait", 0), TOOL_WAIT_SECONDS));
	return args;
}

static bool wait_for(struct use *use, const char *id, GError **err)
{
	g_autoptr(cJSON) args = waiting_args(use, id);

	return use_op(use, op_find("wait"), args, err);
}

/* The operation has had its effect, so a wait that fails must not hide its id. */
static bool run_and_show(struct use *use, GError **err)
{
	g_autoptr(GError) error = NULL;

	if (!use_op(use, use->op, use->args, err))
		return false;

	g_autofree char *id = g_strdup(json_string(use->reply.json, "id"));
	if (!json_int(use->given, "wait", 0) || wait_for(use, id, &error)) {
		show_state(use);
		return true;
	}
	json_set_string(use->result, "id", id);
	json_push(use->result, "notices", cJSON_CreateString(error->message));
	return true;
}

static bool orchestrate(struct use *use, GError **err)
{
	json_set_bool(use->args, "start", !json_bool(use->given, "planOnly", false));
	return run_and_show(use, err);
}

static bool show_result(struct use *use, const char *id, GError **err)
{
	g_autoptr(cJSON) args = json_object("id", id, NULL);

	if (!use_op(use, op_find("result"), args, err))
		return false;
	COPY(use->result, use->reply.json, "id", "title", "plan", "state", "reason", "report",
	     "criteria", "checks", "files", "reviews", "tries", "advice", "objections", "conflict");
	return true;
}

static void page_newest_first(struct use *use, const char *name,
			      cJSON *(*make_row)(const void *item))
{
	g_autoptr(GPtrArray) items = g_ptr_array_new();

	for (cJSON *item = use->reply.json->child; item; item = item->next)
		g_ptr_array_insert(items, 0, item);
	page_list(use->result, name, items, make_row, &use->page);
}

/* `status` is that of a task, or of a plan, whose waiting results are shown as one. */
static bool has_result(const cJSON *status)
{
	const cJSON *entry;

	cJSON_ArrayForEach(entry, json_get(status, "tasks")) {
		g_autoptr(cJSON) task = status_parse_task(entry);
		if (text_is(json_string(task, "state"), state_names[STATE_REVIEW]))
			return true;
	}
	return json_has(status, "report");
}

static bool board(struct use *use, GError **err)
{
	const char *task = json_string(use->given, "taskId"), *named = json_string(use->args, "id");
	if (task) {
		if (!wait_for(use, task, err))
			return false;
		if (has_result(use->reply.json))
			return show_result(use, task, err);
		show_state(use);
		return true;
	}
	if (named) {
		g_autofree char *plan = id_normal(named, 'P');
		if (!wait_for(use, plan, err))
			return false;
		show_state(use);
		return true;
	}
	if (!use_op(use, use->op, use->args, err))
		return false;
	page_newest_first(use, "plans", plan_row);
	return true;
}

static bool fork_subagent(struct use *use, GError **err)
{
	if (!json_has(use->args, "from") && !text_is(use->session->id, CHAT_ID))
		return fail(err, ERR_USAGE,
			    "your own conversation is not held here; name a subagent in 'from', or "
			    "call subagent with a complete prompt");
	if (!json_has(use->args, "from"))
		json_set_string(use->args, "from", CHAT_ID);
	return run_and_show(use, err);
}

static char *subagent_id(const struct use *use, GError **err)
{
	g_autoptr(PlanSet) plan_set = plan_set_open(use->session->workspace, PLAN_SET_NAMED, err);
	if (!plan_set)
		return NULL;
	const struct job *job = subagent_find(plan_set_chat(plan_set)->run,
					      json_string(use->given, "agent_id"), err);
	if (!job)
		return NULL;
	return g_strdup(job->id);
}

static bool act_on_subagent(struct use *use, GError **err)
{
	g_autofree char *id = subagent_id(use, err);

	if (!id)
		return false;
	json_set_string(use->args, "id", id);
	return run_and_show(use, err);
}

static bool list_agents(struct use *use, GError **err)
{
	if (json_has(use->given, "agent_id")) {
		g_autofree char *id = subagent_id(use, err);
		if (!id || !wait_for(use, id, err))
			return false;
		show_state(use);
		return true;
	}
	g_autoptr(cJSON) args = waiting_args(use, NULL);
	if (!use_op(use, use->op, args, err))
		return false;
	page_newest_first(use, "agents", job_row);
	return true;
}

#define PARAMS(...) .params = ((const struct param[]){ __VA_ARGS__, { 0 } })
#define OWN(name, type, text)                                                                      \
	{                                                                                          \
		.own = &(const struct arg)                                                         \
		{                                                                                  \
			(name), (type), .help = (text)                                             \
		}                                                                                  \
	}
#define WAIT OWN("wait", ARG_NUMBER, "Seconds, up to " G_STRINGIFY(TOOL_WAIT_SECONDS))
#define OFFSET OWN("offset", ARG_NUMBER, "A reply's nextOffset")

static const struct param field_params[] = {
	{ "notes", .help = "Markdown", .empty = EMPTY_CLEARS },
	{ "status", .help = "" },
	{ "priority" },
	{ "tags", .help = "" },
	{ "assignee", .help = "", .empty = NULL_CLEARS },
	{ "due", .empty = NULL_CLEARS },
	{ "defer", .help = "Not ready before", .empty = NULL_CLEARS },
	{ "parent", .help = "Makes it a subtask", .empty = NULL_CLEARS },
	{ "dependsOn" },
	{ "writeScopes" },
	{ "verify" },
	{ "acceptance" },
	{ "readOnly" },
	{ 0 },
};

static const struct param change_params[] = {
	{ "id", .help = "", .required = true, .one = true },
	{ "rev", .help = "By default the one last shown to you" },
	{ 0 },
};

static const struct param subagent_params[] = {
	{ "prompt", .required = true },
	{ "description", "title" },
	WAIT,
	{ 0 },
};

const struct model_tool model_tools[] = {
	{ "task_list", NULL, "List the tasks of the board that you share with the user.",
	  TOOL_READS,
	  PARAMS({ "text", .help = "Words, is:overdue, due:friday, parent:ID, -TERM" },
		 { "status", .help = "" }, { "priority", .help = "" }, { "tags" },
		 { "assignee", .help = "" }, { "plan", .help = "" }, { "ready" },
		 OWN("limit", ARG_NUMBER, "By default " G_STRINGIFY(TASKS_A_PAGE)), OFFSET),
	  .run = task_list },
	{ "task_get", NULL, "Read a task whole. Long notes are paged.", TOOL_READS,
	  PARAMS({ "id", .help = "", .required = true, .one = true }, OFFSET), .run = task_get },
	{ "task_create", NULL, "Add a task to the board.", TOOL_ADDS,
	  PARAMS({ "title", .required = true }, { .include = field_params }), .run = task_create },
	{ "task_update", NULL,
	  "Add a comment to a task, or replace the given fields, lists too; see task_create. "
	  "Refused if it changed since you saw it.",
	  TOOL_REPLACES,
	  PARAMS({ .include = change_params }, { "comment" }, { "title" },
		 { .include = field_params }),
	  .run = task_update, .without_param_help = true },
	{ "task_delete", NULL, "Remove a task.", TOOL_REPLACES,
	  PARAMS({ .include = change_params }), .run = task_delete },
	{ "task_orchestrate", "plan",
	  "Have an objective planned and done by isolated workers; returns the plan's id. "
	  "A plan that writes or runs commands stays plan-only until the user approves it "
	  "on the board.",
	  TOOL_ADDS,
	  PARAMS({ "objective", "goal", .required = true }, { "plan", .schema = "mcp/plan.yaml" },
		 OWN("planOnly", ARG_FLAG, "Start nothing"),
		 { "executeWrites", .help = "Start writers, if the user's config allows" },
		 { "maxWorkers", .help = "Most model tasks" },
		 { "base", .help = "Branch to start from" }, WAIT),
	  .run = orchestrate },
	{ "orchestra_board", "status", "List the plans, or show one plan, or one task's result.",
	  TOOL_READS, PARAMS({ "boardId", "id" }, OWN("taskId", ARG_TEXT, ""), WAIT, OFFSET),
	  .run = board },
	{ "orchestra_dispatch", "dispatch",
	  "Give a task to a worker. One that writes needs the user's approval.", TOOL_ADDS,
	  PARAMS({ "taskId", "id", "", true, .one = true }, { "force" }, { "tries", .help = "" },
		 { "base", .help = "Branch to start from" }, WAIT),
	  .run = run_and_show },
	{ "orchestra_accept", "judge",
	  "Send a result back with a note, or pass it, which is only advice to the user.",
	  TOOL_ADDS, PARAMS({ "taskId", "id", "", true }, { "pass", .required = true }, { "note" }),
	  .run = run_and_show },
	{ "subagent", "subagent",
	  "Have a read-only worker answer a question about the project; returns its id.", TOOL_ADDS,
	  subagent_params, run_and_show },
	{ "subagent_fork", "subagent",
	  "As subagent, but it inherits the finished turns of a conversation.", TOOL_ADDS,
	  PARAMS({ .include = subagent_params },
		 { "from", .help = "A subagent; in dshboard's Chat, by default yours" }),
	  .run = fork_subagent },
	{ "send_message", "say", "Say more to a subagent.", TOOL_ADDS,
	  PARAMS({ "agent_id", "id", "", true }, { "message", "note", "", true }, WAIT),
	  .run = act_on_subagent },
	{ "interrupt_agent", "stop", "Stop a subagent's turn.", TOOL_ADDS,
	  PARAMS({ "agent_id", "id", "", true }), .run = act_on_subagent },
	{ "list_agents", "agents", "List the subagents, or read one's whole answer.", TOOL_READS,
	  PARAMS(OWN("agent_id", ARG_TEXT, ""), WAIT, OFFSET), .run = list_agents },
	{ 0 },
};
