#include "ops/handlers.h"

#include "base/text.h"
#include "ops/status.h"
#include "review/evidence.h"
#include "run/upkeep/recovery.h"
#include "run/upkeep/space.h"

#include <pthread.h>

static GPtrArray *all_ops;

static void gather_ops(void)
{
	const struct op *const groups[] = { task_ops,	  undo_ops,	archive_ops, merge_ops,
					    exchange_ops, plan_ops,	work_ops,    host_ops,
					    result_ops,	  chat_ops,	model_ops,   rule_ops,
					    sync_ops,	  workspace_ops };

	all_ops = g_ptr_array_new();
	for (size_t i = 0; i < COUNT(groups); i++)
		for (const struct op *op = groups[i]; op->name; op++)
			g_ptr_array_add(all_ops, (struct op *)op);
	g_ptr_array_add(all_ops, NULL);
}

const struct op *const *op_all(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, gather_ops);
	return (const struct op *const *)all_ops->pdata;
}

const struct op *op_find(const char *name)
{
	const struct op *const *op = op_all();

	while (*op && !text_is((*op)->name, name))
		op++;
	return *op;
}

static void append_args(GPtrArray *list, const struct arg *arg)
{
	for (; arg && (arg->name || arg->include || arg->make_rows); arg++) {
		if (arg->include)
			append_args(list, arg->include);
		else if (arg->make_rows)
			append_args(list, arg->make_rows());
		else
			g_ptr_array_add(list, (struct arg *)arg);
	}
}

GPtrArray *op_args(const struct op *op)
{
	GPtrArray *list = g_ptr_array_new();

	append_args(list, op->args);
	return list;
}

bool op_check_caller(const struct op *op, const struct session *session, GError **err)
{
	if (actor_has_rights_of(session->actor, op->min_actor))
		return true;
	if (session->actor == ACTOR_MODEL)
		return fail(err, ERR_WAITING, "only a person can %s", op->name);
	if (session->workspace->config->unattended)
		return true;
	return fail(err, ERR_WAITING,
		    "%s is a person's decision and needs a terminal; to allow it in scripts, put "
		    "'unattended: true' in your own config",
		    op->name);
}

/* Models send 3 for "T-3", "true" for true and one text for a list; all of these are clear. */
static cJSON *coerce(const struct arg *arg, const cJSON *value, GError **err)
{
	g_autofree char *text = json_text(value);
	gint64 number;

	if (cJSON_IsNull(value))
		return cJSON_CreateNull();
	switch (arg->type) {
	case ARG_OBJECT:
		return cJSON_Duplicate(value, true);
	case ARG_LIST:
		if (!cJSON_IsObject(value)) {
			g_auto(GStrv) texts = json_texts(value);
			return json_from_texts(text_list(texts));
		}
		return fail_null(err, ERR_USAGE, "%s must be a list of texts", arg->name);
	case ARG_FLAG:
		if (text_is(text, "true") || text_is(text, "false"))
			return cJSON_CreateBool(text_is(text, "true"));
		return fail_null(err, ERR_USAGE, "%s must be true or false", arg->name);
	case ARG_NUMBER:
		if (text && g_ascii_string_to_signed(text, 10, 0, 1LL << 50, &number, NULL))
			return cJSON_CreateNumber((double)number);
		return fail_null(err, ERR_USAGE,
				 "%s must be a whole number, 0 or more, not '%.40s'", arg->name,
				 text_or(text, ""));
	default:
		if (text)
			return cJSON_CreateString(text);
		return fail_null(err, ERR_USAGE, "%s must be text", arg->name);
	}
}

cJSON *op_check_args(const struct op *op, const cJSON *given, GError **err)
{
	g_autoptr(GPtrArray) args = op_args(op);
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	g_autoptr(cJSON) checked = cJSON_CreateObject();

	for (guint i = 0; i < args->len; i++) {
		const struct arg *arg = args->pdata[i];
		g_ptr_array_add(names, (char *)arg->name);
		if (arg->place == ARG_REQUIRED && !json_get(given, arg->name))
			return fail_null(err, ERR_USAGE, "%s needs %s", op->name,
					 text_or(arg->value, arg->name));
		if (!json_has(given, arg->name))
			continue;
		cJSON *value = coerce(arg, cJSON_GetObjectItemCaseSensitive(given, arg->name), err);
		if (!value)
			return NULL;
		json_set(checked, arg->name, value);
	}
	g_ptr_array_add(names, NULL);
	const cJSON *item;
	cJSON_ArrayForEach(item, given) {
		if (json_has(checked, text_or(item->string, "")))
			continue;
		g_autofree char *valid = text_join((const char *const *)names->pdata, ", ");
		return fail_null(err, ERR_USAGE, "%s takes no '%s'; it takes: %s", op->name,
				 text_or(item->string, ""), text_or(valid, "nothing"));
	}
	return g_steal_pointer(&checked);
}

void reply_init(struct reply *reply)
{
	*reply = (struct reply){ .tasks = g_ptr_array_new(),
				 .text = g_string_new(NULL),
				 .notice = g_string_new(NULL) };
}

bool op_call(const struct op *op, const struct session *session, const cJSON *args,
	     struct reply *reply, GError **err)
{
	const bool disk_full = op->frees_space && space_make_room(session->workspace);

	reply_init(reply);
	recovery_catch_up(session->workspace);

	g_autoptr(cJSON) checked = op_check_args(op, args, err);
	if (!checked || !op_check_caller(op, session, err) ||
	    !op->run(session, checked, reply, err))
		return false;
	/* Work that cannot be saved is lost with its copy, which no model may bring about. */
	if (disk_full && session->actor != ACTOR_MODEL)
		space_free_copies(session->workspace, SPACE_OF_REMOVED, reply->notice);
	return true;
}

void reply_clear(struct reply *reply)
{
	if (!reply->text)
		return;
	board_unref(reply->board);
	g_ptr_array_unref(reply->tasks);
	cJSON_Delete(reply->json);
	board_unref(reply->archive);
	cJSON_Delete(reply->task_extras);
	evidence_unref(reply->evidence);
	g_string_free(reply->text, TRUE);
	g_string_free(reply->notice, TRUE);
	*reply = (struct reply){ 0 };
}

static void append_task(GString *out, const struct reply *reply, const struct task *task)
{
	const cJSON *more = json_get(reply->task_extras, task->id);

	task_append_json(out, task);
	if (!more)
		return;

	g_autofree char *text = json_print(more);
	out->str[out->len - 1] = ',';
	g_string_append(out, text + strlen("{"));
}

void reply_append_json(GString *out, const struct reply *reply)
{
	if (reply->form == REPLY_TASK) {
		append_task(out, reply, reply->tasks->pdata[0]);
	} else if (reply->form == REPLY_TASKS) {
		g_string_append_c(out, '[');
		for (guint i = 0; i < reply->tasks->len; i++) {
			if (i > 0)
				g_string_append_c(out, ',');
			append_task(out, reply, reply->tasks->pdata[i]);
		}
		g_string_append_c(out, ']');
	} else if (reply->json) {
		json_append(out, reply->json);
	} else {
		g_autoptr(cJSON) wrapped = json_object("text", reply->text->str, NULL);
		json_append(out, wrapped);
	}
}

const char *session_by(const struct session *session)
{
	return session->actor == ACTOR_MODEL ? BY_MODEL : BY_USER;
}

bool session_commit(const struct session *session, struct transaction *transaction,
		    const char *label, GError **err)
{
	const struct author author = { .label = label, .by = session_by(session) };

	if (!store_commit(transaction, &author, err))
		return false;
	status_follow_own_change(session, transaction);
	return true;
}

void session_note_dropped(const struct session *session, const char *label,
			  const struct dropped *dropped, struct reply *reply)
{
	const struct author author = { .label = label, .by = session_by(session) };
	g_auto(Transaction) transaction = { 0 };
	g_autoptr(GError) error = NULL;

	if (!store_begin(session->workspace->store, &transaction, &error) ||
	    !history_add_dropped(transaction.history_dir, &author, dropped, &error))
		reply_notice(reply, "it is done, but cannot be undone: %s", error->message);
}

const struct board *reply_read_board(struct reply *reply, const struct session *session,
				     GError **err)
{
	board_unref(reply->board);
	reply->board = store_read(session->workspace->store, err);
	if (!reply->board)
		return NULL;
	for (const char *const *notice = board_notices(reply->board); *notice; notice++)
		reply_notice(reply, "%s: %s", session->workspace->config->store_path, *notice);
	if (board_read_only(reply->board))
		reply_notice(reply, "the board is read-only: %s", board_read_only(reply->board));
	return reply->board;
}

void reply_add_task(struct reply *reply, const struct board *board, const struct task *task)
{
	if (!reply->board)
		reply->board = board_ref(board);
	g_ptr_array_add(reply->tasks, (struct task *)task);
	reply->form = reply->tasks->len == 1 ? REPLY_TASK : REPLY_TASKS;
}

void reply_set_extra(struct reply *reply, const struct task *task, const char *name, cJSON *value)
{
	if (!reply->task_extras)
		reply->task_extras = cJSON_CreateObject();

	cJSON *members = cJSON_GetObjectItemCaseSensitive(reply->task_extras, task->id);
	if (!members)
		members = cJSON_AddObjectToObject(reply->task_extras, task->id);
	json_set(members, name, value);
}

void reply_notice(struct reply *reply, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_string_append_vprintf(reply->notice, format, args);
	va_end(args);
	g_string_append_c(reply->notice, '\n');
}
