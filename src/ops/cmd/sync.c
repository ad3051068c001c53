/* Operations on the issues that tasks are bound to. */
#include "ops/handlers.h"

#include "base/text.h"
#include "board/edit.h"
#include "forge/binding.h"
#include "forge/provider.h"
#include "forge/report.h"
#include "ops/cmd/pulls.h"
#include "run/card_sync.h"

struct session_caller {
	struct sync_caller sync; /* must be first, because callbacks cast its address back */
	const struct session *session;
};

static void report_progress(const struct observer *observer, const char *line)
{
	const struct session *session = ((const struct session_caller *)observer)->session;

	if (session->progress)
		session->progress(session, line);
}

static bool commit_as(const struct session *session, enum cards_editor editor,
		      struct transaction *transaction, const char *label, GError **err)
{
	return cards_check(session->workspace, transaction->board, editor, err) &&
	       session_commit(session, transaction, label, err) &&
	       cards_follow(session->workspace, transaction, editor, err);
}

/* Others can edit an issue, so its changes to a plan are limited as a model's are. */
static bool commit_incoming(const struct sync_caller *caller, struct transaction *transaction,
			    const char *label, GError **err)
{
	return commit_as(((const struct session_caller *)caller)->session, CARDS_BY_MODEL,
			 transaction, label, err);
}

static char *describe_repository(const struct forge_repository *repository)
{
	return g_strdup_printf("this workspace syncs with %s at %s, using $%s", repository->repo,
			       repository->api, repository->token_env);
}

static bool enable(const struct session *session, const cJSON *args, struct reply *reply,
		   GError **err)
{
	g_autoptr(ForgeRepository) repository =
		forge_repository_enable(session->workspace, args, err);

	if (!repository)
		return false;
	g_autofree char *line = describe_repository(repository);
	g_string_append_printf(reply->text, "%s\n", line);
	reply->json =
		json_object("provider", repository->provider->name, "repo", repository->repo,
			    "baseUrl", repository->api, "tokenEnv", repository->token_env, NULL);
	return true;
}

static bool accept_offer(const struct session *session, const cJSON *args, struct reply *reply,
			 GError **err)
{
	if (json_bool(args, "dryRun", false))
		return fail(err, ERR_USAGE, "--enable saves a setting, so it cannot be a dry run");

	g_autoptr(ForgeRepository) repository =
		forge_repository_enable(session->workspace, NULL, err);
	if (!repository)
		return false;
	g_autofree char *line = describe_repository(repository);
	reply_notice(reply, "%s", line);
	return true;
}

/*
 * A scheduler moves cards a moment after their journals, or never if it is killed. A sync would
 * send the old column, and take the late move for an edit that overrules one made on the issue.
 */
static bool update_cards(const struct workspace *workspace, GError **err)
{
	g_autoptr(PlanSet) plan_set = plan_set_new(workspace, PLAN_SET_OPEN);

	return cards_sync(plan_set, NULL, err);
}

typedef bool sync_step(struct sync *sync, const cJSON *args, GError **err);

static bool run(sync_step *step, const struct session *session, const cJSON *args,
		struct reply *reply, GError **err)
{
	const struct session_caller caller = {
		.sync = { { report_progress, session->cancel },
			  session->workspace,
			  commit_incoming,
			  json_bool(args, "dryRun", false) },
		.session = session,
	};

	if (json_bool(args, "enable", false) && !accept_offer(session, args, reply, err))
		return false;
	g_autoptr(Sync) sync = sync_open(&caller.sync, err);
	if (!sync)
		return false;
	if (!caller.sync.dry_run && !update_cards(session->workspace, err))
		return false;
	g_autoptr(GError) error = NULL;
	if (step(sync, args, &error))
		sync_finish(sync, &error);
	else
		sync_finish(sync, NULL);
	if (error && !sync->outcomes->len) {
		g_propagate_error(err, g_steal_pointer(&error));
		return false;
	}
	const size_t notices_before = reply->notice->len;
	if (error)
		reply_notice(reply, "%s", error->message);
	sync_describe(sync, reply->text, reply->notice);
	reply->json = sync_json(sync);
	/* Every notice that a sync adds tells of a failure. */
	if (reply->notice->len > notices_before)
		reply->status = ERR_FAILED;
	if (!reply->text->len && !reply->status)
		g_string_append(reply->text, "nothing to do\n");
	return true;
}

static bool step_all(struct sync *sync, const cJSON *args, GError **err)
{
	return sync_all(sync, json_bool(args, "full", false) ? REACH_ALL : REACH_RECENT, err);
}

static bool step_push(struct sync *sync, const cJSON *args, GError **err)
{
	g_auto(GStrv) ids = json_texts(json_get(args, "id"));

	return sync_tasks(sync, text_list(ids),
			  json_bool(args, "new", false) ? SYNC_PUSH_NEW : SYNC_PUSH, err);
}

static bool step_pull(struct sync *sync, const cJSON *args, GError **err)
{
	g_auto(GStrv) ids = json_texts(json_get(args, "id"));

	return sync_tasks(sync, text_list(ids), SYNC_PULL, err);
}

static bool step_bind(struct sync *sync, const cJSON *args, GError **err)
{
	return sync_bind(sync, json_string(args, "id"), json_string(args, "issue"), err);
}

static bool step_import(struct sync *sync, const cJSON *args, GError **err)
{
	(void)args;
	return sync_import(sync, err);
}

/* A merge closes the task's issue, so the card must be done before the issue is read. */
static bool all(const struct session *session, const cJSON *args, struct reply *reply, GError **err)
{
	if (!json_bool(args, "dryRun", false))
		pulls_sync(session, args, reply);
	return run(step_all, session, args, reply, err);
}

static bool push(const struct session *session, const cJSON *args, struct reply *reply,
		 GError **err)
{
	return run(step_push, session, args, reply, err);
}

static bool pull(const struct session *session, const cJSON *args, struct reply *reply,
		 GError **err)
{
	return run(step_pull, session, args, reply, err);
}

static bool bind_task(const struct session *session, const cJSON *args, struct reply *reply,
		      GError **err)
{
	return run(step_bind, session, args, reply, err);
}

static bool import(const struct session *session, const cJSON *args, struct reply *reply,
		   GError **err)
{
	return run(step_import, session, args, reply, err);
}

static const struct task *begin_on_task(const struct session *session, const cJSON *args,
					struct transaction *transaction, GError **err)
{
	if (!store_begin(session->workspace->store, transaction, err))
		return NULL;
	return board_require(transaction->board, json_string(args, "id"), err);
}

static bool end_on_task(const struct session *session, const cJSON *args,
			struct transaction *transaction, const char *verb, struct reply *reply,
			GError **err)
{
	const struct task *task = board_find(transaction->board, json_string(args, "id"));
	g_autofree char *label = g_strdup_printf("sync %s %s", verb, task->id);

	reply_add_task(reply, transaction->board, task);
	if (json_bool(args, "dryRun", false))
		return true;
	return commit_as(session, CARDS_BY_USER, transaction, label, err);
}

static bool unbind(const struct session *session, const cJSON *args, struct reply *reply,
		   GError **err)
{
	g_auto(Transaction) transaction = { 0 };
	g_auto(Binding) binding = { 0 };
	g_autoptr(cJSON) fields = cJSON_CreateObject();
	const struct task *task = begin_on_task(session, args, &transaction, err);

	if (!task)
		return false;
	if (task->remote && !binding_read(&binding, task) && !json_bool(args, "force", false))
		return fail(err, ERR_FAILED,
			    "the remote of %s was written by another tool; --force removes it",
			    task->id);
	/* Otherwise the next sync would finish a push that was cut off, and so bind the task again.
	 */
	g_autofree char *key = binding_key(task);
	const bool called_off =
		!json_bool(args, "dryRun", false) && pending_drop(session->workspace, key);
	if (!task->remote && !called_off)
		return fail(err, ERR_FAILED, "%s is not bound to an issue", task->id);
	if (!task->remote) {
		g_string_append_printf(reply->text, "%s: its unfinished push is called off\n",
				       task->id);
		return end_on_task(session, args, &transaction, "unbind", reply, err);
	}
	g_autofree char *id = g_strdup(task->id);
	g_string_append_printf(reply->text, "%s: %s; the issue stays as it is\n", id,
			       json_bool(args, "dryRun", false) ? "would be unbound" : "unbound");
	json_set(fields, "remote", cJSON_CreateNull());
	edit_store(transaction.board, id, fields);
	return end_on_task(session, args, &transaction, "unbind", reply, err);
}

static bool restore(const struct session *session, const cJSON *args, struct reply *reply,
		    GError **err)
{
	g_auto(Transaction) transaction = { 0 };
	const struct task *task = begin_on_task(session, args, &transaction, err);
	const char *field = json_string(args, "field");

	if (!task)
		return false;
	g_autofree char *key = binding_key(task);
	g_autoptr(cJSON) lost_values = conflicts_last(session->workspace, key, field);
	if (!lost_values && field)
		return fail(err, ERR_FAILED, "%s has had no conflict in its %s on this machine",
			    task->id, field);
	if (!lost_values)
		return fail(err, ERR_FAILED, "%s has had no conflict on this machine", task->id);
	for (const cJSON *lost = lost_values->child; lost; lost = lost->next) {
		g_autofree char *value = sync_quote(text_or(lost->valuestring, ""));
		g_string_append_printf(
			reply->text, "%s: %s %s %s, for the next sync to send\n", task->id,
			json_bool(args, "dryRun", false) ? "would restore" : "restored",
			lost->string, value);
	}
	return edit_change(transaction.board, json_string(args, "id"), lost_values, err) &&
	       end_on_task(session, args, &transaction, "restore", reply, err);
}

static const struct arg dry_run_args[] = {
	{ "dryRun", ARG_FLAG, .flag = "dry-run", .letter = 'n',
	  .help = "Show what would change, and change nothing" },
	{ 0 },
};

static const struct arg network_args[] = {
	{ .include = dry_run_args },
	{ "enable", ARG_FLAG, .flag = "enable",
	  .help = "If sync is off, turn it on for the repository in origin" },
	{ 0 },
};

static const struct arg many_args[] = {
	{ "id", ARG_LIST, ARG_REQUIRED, .value = "ID", .help = "The tasks" },
	{ .include = network_args },
	{ 0 },
};

static const char *const provider_names[] = { "github", "gitlab", NULL };

const struct op sync_ops[] = {
	{ "sync", NULL, "Reconcile every bound task with its issue, and follow the pull requests",
	  ARGS({ .include = network_args },
	       { "full", ARG_FLAG, .flag = "full",
		 .help = "Read the whole list of issues, which also finds deleted ones" }),
	  .min_actor = ACTOR_SCRIPT, .run = all },
	{ "sync push", NULL, "Create and bind an issue for each task, or update the bound one",
	  ARGS({ .include = many_args },
	       { "new", ARG_FLAG, .flag = "new",
		 .help = "Give an unbound task a new issue, even if it once had one" }),
	  .min_actor = ACTOR_SCRIPT, .run = push },
	{ "sync pull", NULL, "Take the changes from each task's issue, and send nothing",
	  .args = many_args, .min_actor = ACTOR_SCRIPT, .run = pull },
	{ "sync bind", NULL, "Bind a task to an existing issue, and merge the two",
	  ARGS(ARG_ID("The task"),
	       { "issue", ARG_TEXT, ARG_REQUIRED, .value = "ISSUE", .help = "Its number or URL" },
	       { .include = network_args }),
	  .min_actor = ACTOR_SCRIPT, .run = bind_task },
	{ "sync unbind", NULL, "Part a task from its issue, and leave both as they are",
	  ARGS(ARG_ID("The task"), { .include = dry_run_args },
	       { "force", ARG_FLAG, .flag = "force",
		 .help = "Also remove a remote that another tool wrote" }),
	  .min_actor = ACTOR_SCRIPT, .run = unbind },
	{ "sync import", NULL, "Make a task from each open issue that has none",
	  .args = network_args, .min_actor = ACTOR_SCRIPT, .run = import },
	{ "sync restore", NULL, "Bring back the values that lost a task's last conflict",
	  ARGS(ARG_ID("The task"),
	       { "field", ARG_TEXT, ARG_OPTIONAL, .value = "FIELD",
		 .help = "Only this: title, notes, status, priority or assignee" },
	       { .include = dry_run_args }),
	  .min_actor = ACTOR_SCRIPT, .run = restore },
	{ "sync enable", NULL, "Turn sync on for this workspace",
	  ARGS({ "repo", ARG_TEXT, ARG_OPTIONAL, .value = "REPO",
		 .help = "owner/repo; by default the repository in origin" },
	       { "provider", .flag = "provider", .value = "NAME", .choices = provider_names,
		 .help = "The kind of service, where origin's host does not tell" }),
	  .min_actor = ACTOR_SCRIPT, .run = enable },
	{ 0 },
};
