#include "run/chat/chat.h"

#include "base/log.h"
#include "base/mask.h"
#include "base/text.h"
#include "config/secrets.h"
#include "model/conversation.h"
#include "run/chat/outcome.h"
#include "run/chat/transcript.h"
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

/* What appears in the conversation without a turn of its model. */
struct announcement {
	const char *said;   /* by the person; may be NULL */
	const char *notice; /* ours */
	const char *text;   /* by other models; may be NULL */
};

/* A log has one writer, so the journal must be locked and the main model not running. */
static bool announce(const struct open_plan *open_plan, const struct announcement *announcement,
		     GError **err)
{
	const struct workspace *workspace = open_plan->journal->workspace;
	g_autofree char *path = journal_log_path(workspace, open_plan->run->name, CHAT_ID);
	g_auto(GStrv) secrets = secrets_known(workspace->config);
	g_autoptr(JobLog) log = log_open(path, text_list(secrets), err);

	if (!log)
		return false;
	if (announcement->said)
		log_print(log, LOG_NOTE, "%s", announcement->said);
	log_print(log, LOG_NOTICE, "%s", announcement->notice);
	if (announcement->text)
		log_print(log, LOG_TEXT, "%s", announcement->text);
	return true;
}

/*
 * A model that is answering hears the note at once, and its log then shows it. Otherwise the log
 * gets the announcement, and the note waits for the next turn. The journal is locked.
 */
static bool tell(struct open_plan *open_plan, const char *note, struct note_source source,
		 const struct announcement *announcement, GError **err)
{
	if (!run_find(open_plan->run, CHAT_ID) && !begin_stopped(open_plan, err))
		return false;
	source.is_shown = !is_running(open_plan, CHAT_ID);
	if (source.is_shown && !announce(open_plan, announcement, err))
		return false;
	return journal_append(
		open_plan->journal,
		&(struct record){ RECORD_SAY, CHAT_ID, .text = note, .source = source },
		FILE_DURABLE, err);
}

bool main_chat_passed_on(struct plan_set *plan_set, const char *text, const char *notice,
			 GError **err)
{
	struct open_plan *open_plan = plan_set_chat(plan_set);
	g_autofree char *note = g_strdup_printf("%s\n(This is already %s.)", text, notice);

	if (!journal_lock(open_plan->journal, err))
		return false;

	const bool told = tell(open_plan, note, (struct note_source){ 0 },
			       &(struct announcement){ text, notice }, err);
	journal_unlock(open_plan->journal);
	journal_settle(open_plan->journal);
	return told;
}

static bool has_heard_of(const struct job *chat, const struct run *run,
			 const struct plan_outcome *outcome)
{
	if (!chat)
		return false;
	for (const struct note_list *note = chat->notes; note; note = note->earlier)
		if (text_is(note->source.plan, run->name))
			return text_is(note->source.outcome, outcome->name);
	return false;
}

static void tell_outcome(struct open_plan *chat, const struct run *run,
			 const struct plan_outcome *outcome)
{
	const struct note_source source = { .plan = run->name, .outcome = outcome->name };
	g_autofree char *note = g_strdup_printf("(dshboard to the user) %s\n%s", outcome->headline,
						text_or(outcome->body, ""));

	if (has_heard_of(run_find(chat->run, CHAT_ID), run, outcome))
		return;
	tell(chat, g_strchomp(note), source,
	     &(struct announcement){ .notice = outcome->headline, .text = outcome->body }, NULL);
}

void main_chat_follow(const struct plan_set *plan_set, const struct open_plan *open_plan)
{
	const struct run *run = open_plan->run;
	g_auto(PlanOutcome) outcome = { 0 };

	if (!run->made || !run->made->from_chat || !plan_outcome_find(run, &outcome))
		return;

	/* The caller may be going through its own set, so Chat is not added to that. */
	g_autoptr(PlanSet) own_set = plan_set_new(plan_set->workspace, PLAN_SET_NAMED);
	plan_set_update(own_set, plan_set->plans->board);
	struct open_plan *chat = plan_set_chat(own_set);
	if (!journal_lock(chat->journal, NULL))
		return;
	/* Another process may have told a later outcome while this one waited for the lock. */
	const guint changes = run->changes;
	journal_read(open_plan->journal);
	if (run->changes != changes)
		plan_outcome_clear(&outcome);
	if (outcome.name || plan_outcome_find(run, &outcome))
		tell_outcome(chat, run, &outcome);
	journal_unlock(chat->journal);
	journal_settle(chat->journal);
}

struct open_plan *main_chat_asking_plan(struct plan_set *plan_set)
{
	const struct job *chat = run_find(plan_set_chat(plan_set)->run, CHAT_ID);

	if (!chat)
		return NULL;
	for (const struct note_list *note = chat->notes;
	     note != chat->old_notes && note->source.plan; note = note->earlier) {
		struct open_plan *open_plan = plan_set_by_journal(plan_set, note->source.plan);
		if (run_question(open_plan->run))
			return open_plan;
	}
	return NULL;
}

char *main_chat_transcript(struct plan_set *plan_set)
{
	const struct job *chat = run_find(plan_set_chat(plan_set)->run, CHAT_ID);

	return chat ? transcript_of(chat) : NULL;
}

static bool forget_locked(struct open_plan *open_plan, GError **err)
{
	if (is_running(open_plan, CHAT_ID))
		return fail(err, ERR_CONFLICT, "the main model is answering; stop it first");
	if (!begin_stopped(open_plan, err))
		return false;
	return announce(open_plan, &(struct announcement){ .notice = "new conversation" }, err);
}

bool main_chat_forget(struct plan_set *plan_set, GError **err)
{
	struct open_plan *open_plan = plan_set_chat(plan_set);

	if (!journal_lock(open_plan->journal, err))
		return false;

	const bool forgotten = forget_locked(open_plan, err);
	journal_unlock(open_plan->journal);
	/* This removes an agent's copy of the user's login. */
	if (forgotten)
		journal_settle(open_plan->journal);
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
