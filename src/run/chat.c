#include "run/chat.h"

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

/* Each thing that a person says allows the conversation its tokens anew. */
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
	const struct workspace *w = open_plan->journal->workspace;
	g_autofree char *path = journal_log_path(w, open_plan->run->name, CHAT_ID);
	g_auto(GStrv) secrets = secrets_known(w->config);
	g_autoptr(JobLog) log = log_open(path, text_list(secrets), err);

	if (log && said)
		log_print(log, LOG_NOTE, "%s", said);
	if (log)
		log_print(log, LOG_NOTICE, "%s", notice);
	return log != NULL;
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
	return (run_find(open_plan->run, CHAT_ID) || begin_stopped(open_plan, err)) &&
	       announce(open_plan, text, notice, err);
}

bool main_chat_planned(struct plan_set *plan_set, const char *text, const char *plan, GError **err)
{
	struct open_plan *open_plan = plan_set_chat(plan_set);
	const bool ok =
		journal_lock(open_plan->journal, err) && tell_planned(open_plan, text, plan, err);

	journal_unlock(open_plan->journal);
	return ok;
}

bool main_chat_forget(struct plan_set *plan_set, GError **err)
{
	struct open_plan *open_plan = plan_set_chat(plan_set);
	const bool ok = journal_lock(open_plan->journal, err) &&
			(!is_running(open_plan, CHAT_ID) ||
			 fail(err, ERR_CONFLICT, "the main model is answering; stop it first")) &&
			begin_stopped(open_plan, err) &&
			announce(open_plan, NULL, "new conversation", err);

	journal_unlock(open_plan->journal);
	return ok;
}

const struct job *subagent_find(const struct run *run, const char *id, GError **err)
{
	g_autofree char *plain = id_normal(id, 'A');
	const struct job *job = run_find(run, plain);

	return job && job->kind == JOB_SUBAGENT
		       ? job
		       : fail_null(err, ERR_FAILED,
				   "there is no subagent '%s'; their ids are like A-1", id);
}

static bool inherit(const struct open_plan *open_plan, const char *parent, const char *id,
		    GError **err)
{
	const struct workspace *w = open_plan->journal->workspace;
	const struct job *job = text_is(parent, CHAT_ID)
					? run_find(open_plan->run, CHAT_ID)
					: subagent_find(open_plan->run, parent, NULL);

	if (!job)
		return fail(err, ERR_FAILED, "there is no conversation '%s' to fork", parent);
	g_autofree char *from = journal_conversation_path(w, open_plan->run->name, job);
	g_autofree char *to = journal_conversation_path(
		w, open_plan->run->name, &(struct job){ .id = id, .conversation = 1 });
	return conversation_fork(from, to, err);
}

char *subagent_spawn(struct plan_set *plan_set, const struct subagent *subagent, GError **err)
{
	const struct workspace *w = plan_set->workspace;
	struct open_plan *open_plan = plan_set_chat(plan_set);
	autofd int lock = file_make_folder(w->state, 0700, err) ? file_lock(w->state, err) : -1;
	const gint64 number = store_issued(w->store, 'A') + 1;
	g_autofree char *id = g_strdup_printf("A-%" G_GINT64_FORMAT, number);
	g_autofree char *title = text_cut(text_or(subagent->title, subagent->prompt), 80);

	if (lock < 0 || !store_note_issued(w->store, 'A', number, err) ||
	    (subagent->parent && !inherit(open_plan, subagent->parent, id, err)))
		return NULL;
	return decide_ask(open_plan, id, JOB_SUBAGENT, json_object("title", title, NULL),
			  subagent->prompt, err)
		       ? g_steal_pointer(&id)
		       : NULL;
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
	const bool ok =
		journal_lock(open_plan->journal, err) && advise(plan_set, open_plan, request, err);

	journal_unlock(open_plan->journal);
	return ok;
}
