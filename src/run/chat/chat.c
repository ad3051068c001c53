#include "run/chat/chat.h"

#include "base/log.h"
#include "base/mask.h"
#include "base/text.h"
#include "config/secrets.h"
#include "model/conversation.h"
#include "run/decisions.h"

static cJSON *chat_spec(void)
{
	return json_object("title", "Chat", NULL);
}

/* The token cap counts afresh from each thing that a person says. */
bool main_chat_say(struct plan_set *plan_set, const char *text, GError **err)
{
	struct open_plan *open_plan = plan_set_chat(plan_set);

	if (!decide_allow(open_plan, err))
		return false;
	if (!run_find(open_plan->run, CHAT_ID))
		return decide_ask(open_plan, CHAT_ID, JOB_CHAT, chat_spec(), text, err);
	return decide_job(plan_set, open_plan,
			  &(struct decision_request){ ACTOR_PERSON, DECIDE_SAY, CHAT_ID, text },
			  err);
}

/* Begins a conversation that ends as `ending` says before it can start. The journal is locked. */
static bool ask_and_end(struct open_plan *open_plan, enum job_kind kind, const cJSON *spec,
			const struct record *ending, GError **err)
{
	const struct record ask = { RECORD_ASK, ending->job, .ask = { kind, spec } };

	if (!journal_append(open_plan->journal, &ask, FILE_CACHED, err))
		return false;
	return journal_append(open_plan->journal, ending, FILE_DURABLE, err);
}

static bool begin_stopped(struct open_plan *open_plan, GError **err)
{
	g_autoptr(cJSON) spec = chat_spec();

	return ask_and_end(open_plan, JOB_CHAT, spec, &(struct record){ RECORD_STOP, CHAT_ID },
			   err);
}

static bool is_running(const struct open_plan *open_plan, const char *id)
{
	const struct job *job = run_find(open_plan->run, id);

	return job && job->state == STATE_RUNNING;
}

/* A log has one writer, so the journal must be locked and the main model not running. */
static bool announce(const struct open_plan *open_plan, const char *said, const char *notice,
		     GError **err)
{
	const struct workspace *workspace = open_plan->journal->workspace;
	g_autofree char *path = journal_log_path(workspace, open_plan->run->name, CHAT_ID);
	g_auto(GStrv) secrets = secrets_known(workspace->config);
	g_autoptr(JobLog) log = log_open(path, text_list(secrets), err);

	if (!log)
		return false;
	if (said)
		log_print(log, LOG_NOTE, "%s", said);
	log_print(log, LOG_NOTICE, "%s", notice);
	return true;
}

static bool tell_planned(struct open_plan *open_plan, const char *text, const char *plan,
			 GError **err)
{
	g_autofree char *notice = g_strdup_printf("planned as %s", plan);
	g_autofree char *note = g_strdup_printf("%s\n(This is already %s.)", text, notice);

	if (is_running(open_plan, CHAT_ID))
		return journal_append(open_plan->journal,
				      &(struct record){ RECORD_SAY, CHAT_ID, .text = note },
				      FILE_DURABLE, err);
	if (!run_find(open_plan->run, CHAT_ID) && !begin_stopped(open_plan, err))
		return false;
	return announce(open_plan, text, notice, err);
}

bool main_chat_planned(struct plan_set *plan_set, const char *text, const char *plan, GError **err)
{
	struct open_plan *open_plan = plan_set_chat(plan_set);

	if (!journal_lock(open_plan->journal, err))
		return false;

	const bool told = tell_planned(open_plan, text, plan, err);
	journal_unlock(open_plan->journal);
	return told;
}

static bool forget_locked(struct open_plan *open_plan, GError **err)
{
	if (is_running(open_plan, CHAT_ID))
		return fail(err, ERR_CONFLICT, "the main model is answering; stop it first");
	if (!begin_stopped(open_plan, err))
		return false;
	return announce(open_plan, NULL, "new conversation", err);
}

bool main_chat_forget(struct plan_set *plan_set, GError **err)
{
	struct open_plan *open_plan = plan_set_chat(plan_set);

	if (!journal_lock(open_plan->journal, err))
		return false;

	const bool forgotten = forget_locked(open_plan, err);
	journal_unlock(open_plan->journal);
	return forgotten;
}

const struct job *subagent_find(const struct run *run, const char *id, GError **err)
{
	g_autofree char *plain = id_normal(id, 'A');
	const struct job *job = run_find(run, plain);

	if (!job || job->kind != JOB_SUBAGENT)
		return fail_null(err, ERR_FAILED,
				 "there is no subagent '%s'; their ids are like A-1", id);
	return job;
}

static const struct job *find_conversation(const struct run *run, const char *id)
{
	if (text_is(id, CHAT_ID))
		return run_find(run, CHAT_ID);
	return subagent_find(run, id, NULL);
}

static bool fork_conversation(const struct open_plan *open_plan, const char *parent, const char *id,
			      GError **err)
{
	const struct workspace *workspace = open_plan->journal->workspace;
	const struct job *job = find_conversation(open_plan->run, parent);

	if (!job)
		return fail(err, ERR_FAILED, "there is no conversation '%s' to fork", parent);
	g_autofree char *from = journal_conversation_path(workspace, open_plan->run->name, job);
	g_autofree char *to = journal_conversation_path(
		workspace, open_plan->run->name, &(struct job){ .id = id, .conversation = 1 });
	return conversation_fork(from, to, err);
}

char *subagent_spawn(struct plan_set *plan_set, const struct subagent *subagent, GError **err)
{
	const struct workspace *workspace = plan_set->workspace;
	struct open_plan *open_plan = plan_set_chat(plan_set);

	if (!file_make_folder(workspace->state, 0700, err))
		return NULL;
	/* The lock keeps two processes from issuing the same id. */
	autofd int lock = file_lock(workspace->state, err);
	if (lock < 0)
		return NULL;

	const gint64 number = store_issued(workspace->store, 'A') + 1;
	g_autofree char *id = g_strdup_printf("A-%" G_GINT64_FORMAT, number);
	g_autofree char *title = text_cut(text_or(subagent->title, subagent->prompt), 80);
	if (!store_note_issued(workspace->store, 'A', number, err))
		return NULL;
	if (subagent->parent && !fork_conversation(open_plan, subagent->parent, id, err))
		return NULL;
	if (!decide_ask(open_plan, id, JOB_SUBAGENT, json_object("title", title, NULL),
			subagent->prompt, err))
		return NULL;
	return g_steal_pointer(&id);
}

static bool advise(const struct plan_set *plan_set, struct open_plan *open_plan,
		   const struct decision_request *request, GError **err)
{
	const char *id = request->id;
	const struct job *job = decide_find(open_plan, id, err);
	g_autofree char *advisor = g_strconcat(id, ADVISOR_SUFFIX, NULL);
	g_autofree char *title = g_strconcat("Advise on ", id, NULL);

	if (!job || !decide_allowed(plan_set, open_plan, request, err))
		return false;
	if (is_running(open_plan, advisor))
		return fail(err, ERR_CONFLICT, "advice on %s is being given already", id);

	g_autoptr(cJSON) spec = json_object("title", title, "subject", id, NULL);
	json_set_int(spec, "resultAt", job_result_time(job));

	g_autoptr(Report) report =
		report_new(REPORT_APPROVED, text_or(request->note, "No reason was given."));
	const struct result advice = { .report = report };
	const struct record finish = { RECORD_FINISH, advisor,
				       .finish = { .state = STATE_PASSED, .result = &advice } };
	return ask_and_end(open_plan, JOB_ADVISOR, spec, &finish, err);
}

bool advice_record(const struct plan_set *plan_set, struct open_plan *open_plan,
		   const struct decision_request *request, GError **err)
{
	if (!journal_lock(open_plan->journal, err))
		return false;

	const bool recorded = advise(plan_set, open_plan, request, err);
	journal_unlock(open_plan->journal);
	return recorded;
}
