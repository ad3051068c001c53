#include "run/chat.h"

#include "base/mask.h"
#include "base/text.h"
#include "model/conversation.h"
#include "plan/report.h"
#include "review/evidence.h"
#include "run/decisions.h"
#include "scheduler/attempt_run.h"

static cJSON *chat_spec(void)
{
	return json_object("title", "Chat", NULL);
}

/* Each thing that a person says allows the conversation its tokens anew. */
bool talk_say(struct desk *desk, const char *text, GError **err)
{
	struct docket *docket = desk_talk(desk);

	if (!decide_allow(docket, err))
		return false;
	if (!run_find(docket->run, TALK_ID))
		return decide_ask(docket, TALK_ID, DUTY_CHAT, chat_spec(), text, err);
	return decide_job(desk, docket,
			  &(struct decision_request){ ACTOR_PERSON, DECIDE_SAY, TALK_ID, text },
			  err);
}

/* With the journal locked: a new conversation that ends as `ending` says before it can start. */
static bool ask_and_end(struct docket *docket, enum duty duty, cJSON *spec, cJSON *ending,
			GError **err)
{
	g_autoptr(cJSON) last = ending;
	cJSON *ask = record_new("ask", json_string(ending, "job"));

	json_set_string(ask, "duty", duty_names[duty]);
	json_set(ask, "spec", spec);
	return journal_append(docket->journal, ask, FILE_CACHED, err) &&
	       journal_append(docket->journal, g_steal_pointer(&last), FILE_DURABLE, err);
}

static bool begin_silent(struct docket *docket, GError **err)
{
	return ask_and_end(docket, DUTY_CHAT, chat_spec(), record_new("stop", TALK_ID), err);
}

static bool is_running(const struct docket *docket, const char *id)
{
	const struct job *job = run_find(docket->run, id);

	return job && job->state == STATE_RUNNING;
}

/* A stream has one writer, so the journal must be locked and the main model not running. */
static bool announce(const struct docket *docket, const char *said, const char *notice,
		     GError **err)
{
	const struct workspace *w = docket->journal->workspace;
	g_autofree char *path = journal_stream_path(w, docket->run->name, TALK_ID);
	g_auto(GStrv) secrets = secrets_known(w->config);
	g_autoptr(Stream) stream = stream_open(path, text_list(secrets), err);

	if (stream && said)
		stream_print(stream, STREAM_NOTE, "%s", said);
	if (stream)
		stream_print(stream, STREAM_NOTICE, "%s", notice);
	return stream != NULL;
}

static bool tell_planned(struct docket *docket, const char *text, const char *plan, GError **err)
{
	g_autofree char *notice = g_strdup_printf("planned as %s", plan);
	g_autofree char *note = g_strdup_printf("%s\n(This is already %s.)", text, notice);

	if (is_running(docket, TALK_ID))
		return journal_append(docket->journal,
				      json_object("e", "say", "job", TALK_ID, "text", note, NULL),
				      FILE_DURABLE, err);
	return (run_find(docket->run, TALK_ID) || begin_silent(docket, err)) &&
	       announce(docket, text, notice, err);
}

bool talk_planned(struct desk *desk, const char *text, const char *plan, GError **err)
{
	struct docket *docket = desk_talk(desk);
	const bool ok = journal_lock(docket->journal, err) && tell_planned(docket, text, plan, err);

	journal_unlock(docket->journal);
	return ok;
}

bool talk_forget(struct desk *desk, GError **err)
{
	struct docket *docket = desk_talk(desk);
	const bool ok = journal_lock(docket->journal, err) &&
			(!is_running(docket, TALK_ID) ||
			 fail(err, ERR_CONFLICT, "the main model is answering; stop it first")) &&
			begin_silent(docket, err) &&
			announce(docket, NULL, "new conversation", err);

	journal_unlock(docket->journal);
	return ok;
}

const struct job *talk_subagent(const struct run *run, const char *id, GError **err)
{
	g_autofree char *plain = id_normal(id, 'A');
	const struct job *job = run_find(run, plain);

	return job && job->duty == DUTY_SUBAGENT
		       ? job
		       : fail_null(err, ERR_FAILED,
				   "there is no subagent '%s'; their ids are like A-1", id);
}

static bool inherit(const struct docket *docket, const char *parent, const char *id, GError **err)
{
	const struct workspace *w = docket->journal->workspace;
	const struct job *job = text_is(parent, TALK_ID) ? run_find(docket->run, TALK_ID)
							 : talk_subagent(docket->run, parent, NULL);

	if (!job)
		return fail(err, ERR_FAILED, "there is no conversation '%s' to fork", parent);
	g_autofree char *from = journal_memory_path(w, docket->run->name, job);
	g_autofree char *to = journal_memory_path(w, docket->run->name,
						  &(struct job){ .id = id, .conversation = 1 });
	return conversation_fork(from, to, err);
}

char *talk_spawn(struct desk *desk, const struct subagent *subagent, GError **err)
{
	const struct workspace *w = desk->workspace;
	struct docket *docket = desk_talk(desk);
	autofd int lock = file_make_folder(w->state, 0700, err) ? file_lock(w->state, err) : -1;
	const gint64 number = store_issued(w->store, 'A') + 1;
	g_autofree char *id = g_strdup_printf("A-%" G_GINT64_FORMAT, number);
	g_autofree char *title = text_cut(text_or(subagent->title, subagent->prompt), 80);

	if (lock < 0 || !store_note_issued(w->store, 'A', number, err) ||
	    (subagent->parent && !inherit(docket, subagent->parent, id, err)))
		return NULL;
	return decide_ask(docket, id, DUTY_SUBAGENT, json_object("title", title, NULL),
			  subagent->prompt, err)
		       ? g_steal_pointer(&id)
		       : NULL;
}

static bool advise(const struct desk *desk, struct docket *docket,
		   const struct decision_request *request, GError **err)
{
	const char *id = request->id;
	const struct job *job = decide_find(docket, id, err);
	g_autofree char *advisor = g_strconcat(id, EVIDENCE_ADVICE, NULL);
	g_autofree char *title = g_strconcat("Advise on ", id, NULL);

	if (!job || !decide_allowed(desk, docket, request, err))
		return false;
	if (is_running(docket, advisor))
		return fail(err, ERR_CONFLICT, "advice on %s is being given already", id);

	cJSON *spec = json_object("title", title, "subject", id, NULL);
	cJSON *finish = json_object("e", "finish", "job", advisor, "state",
				    state_names[STATE_PASSED], NULL);
	json_set_int(spec, "resultAt", json_int(job->result, "at", 0));
	json_set(finish, "report",
		 report_new("approved", text_or(request->note, "No reason was given.")));
	return ask_and_end(docket, DUTY_ADVISOR, spec, finish, err);
}

bool talk_advise(const struct desk *desk, struct docket *docket,
		 const struct decision_request *request, GError **err)
{
	const bool ok = journal_lock(docket->journal, err) && advise(desk, docket, request, err);

	journal_unlock(docket->journal);
	return ok;
}

void duty_talk(struct round *round)
{
	g_auto(Answer) answer = { 0 };

	if (!round_converse(round, &answer))
		return;
	json_set(round->record, "report", report_new("done", answer.text));
	round_end(round, STATE_PASSED, NULL);
}
