#include "engine/talk.h"

#include "base/text.h"
#include "engine/decide.h"
#include "engine/duty.h"
#include "plan/report.h"
#include "worker/conversation.h"

struct docket *talk_docket(struct desk *desk)
{
	g_autofree char *name = journal_name(TALK_ID, "");

	return desk_named(desk, name);
}

static bool begin(struct docket *docket, const char *text, GError **err)
{
	return decide_ask(docket, TALK_ID, DUTY_CHAT, json_object("title", "Chat", NULL), text,
			  err);
}

/* Each thing that a person says allows the conversation its tokens anew. */
bool talk_say(struct desk *desk, const char *text, GError **err)
{
	struct docket *docket = talk_docket(desk);

	if (!run_find(docket->run, TALK_ID) || docket->run->discarded)
		return begin(docket, text, err) && decide_allow(docket, err);
	return decide_allow(docket, err) && decide_job(docket, TALK_ID, DECIDE_SAY, text, err);
}

bool talk_forget(struct desk *desk, GError **err)
{
	return journal_append(talk_docket(desk)->journal, record_new("discard", NULL), FILE_DURABLE,
			      err);
}

char *talk_spawn(struct desk *desk, const struct subagent *subagent, GError **err)
{
	const struct workspace *w = desk->workspace;
	struct docket *docket = talk_docket(desk);
	autofd int lock = file_make_folder(w->state, 0700, err) ? file_lock(w->state, err) : -1;
	const gint64 number = store_issued(w->store, 'A') + 1;
	const struct job *parent =
		subagent->parent ? run_find(docket->run, subagent->parent) : NULL;
	g_autofree char *id = g_strdup_printf("A-%" G_GINT64_FORMAT, number);
	g_autofree char *title = text_cut(text_or(subagent->title, subagent->prompt), 80);
	g_autofree char *from = parent ? journal_memory_path(w, docket->run->name, parent) : NULL;

	if (lock < 0 || !store_note_issued(w->store, 'A', number, err))
		return NULL;
	if (subagent->parent && !parent)
		return fail_null(err, ERR_FAILED, "there is no conversation '%s' to fork",
				 subagent->parent);

	g_autofree char *to = journal_memory_path(w, docket->run->name,
						  &(struct job){ .id = id, .conversation = 1 });
	if (parent && !conversation_fork(from, to, err))
		return NULL;
	return decide_ask(docket, id, DUTY_SUBAGENT, json_object("title", title, NULL),
			  subagent->prompt, err)
		       ? g_steal_pointer(&id)
		       : NULL;
}

void duty_talk(struct round *round)
{
	g_auto(Answer) answer = { 0 };

	if (!round_converse(round, &answer))
		return;
	json_set(round->record, "report", report_new("done", answer.text));
	round_end(round, STATE_PASSED, NULL);
}
