#include "worker/agent/session.h"

#include "base/file.h"
#include "base/mask.h"
#include "base/state_file.h"
#include "base/text.h"
#include "worker/agent/home.h"
#include "worker/agent/tool_server.h"
#include "worker/agent/past_turns.h"
#include "worker/agent/user_setup.h"

/* A new session is shown this many bytes from the end of the last answer. */
#define RELAYED_ANSWER 16384

static char *path_of(const struct worker_context *work)
{
	return g_strconcat(work->conversation_path, ".dialogue", NULL);
}

static cJSON *state_json(const struct agent_session_state *state)
{
	cJSON *json = json_object("answer", state->answer, "session", state->session, NULL);

	for (guint i = 0; i < state->said->len; i++)
		json_push(json, "said", cJSON_CreateString(state->said->pdata[i]));
	if (state->answered != AGENT_SESSION_NEVER)
		json_set_int(json, "answered", state->answered);
	if (state->heard != AGENT_SESSION_NEVER)
		json_set_int(json, "heard", state->heard);
	if (state->cost > 0)
		json_set(json, "cost", cJSON_CreateNumber(state->cost));
	return json;
}

static void state_init(struct agent_session_state *state, const cJSON *json)
{
	const cJSON *said = json_get(json, "said");
	const cJSON *cost = json_get(json, "cost");
	const cJSON *item;

	*state = (struct agent_session_state){
		.said = g_ptr_array_new_with_free_func(g_free),
		.answer = g_strdup(json_string(json, "answer")),
		.answered = (int)json_int(json, "answered", AGENT_SESSION_NEVER),
		.heard = (int)json_int(json, "heard", AGENT_SESSION_NEVER),
		.session = g_strdup(json_string(json, "session")),
	};
	cJSON_ArrayForEach(item, said)
		g_ptr_array_add(state->said, g_strdup(text_or(cJSON_GetStringValue(item), "")));
	if (cJSON_IsNumber(cost))
		state->cost = cJSON_GetNumberValue(cost);
}

static void state_clear(struct agent_session_state *state)
{
	g_ptr_array_unref(state->said);
	g_free(state->answer);
	g_free(state->session);
}

bool agent_session_save(const struct agent_session *session, GError **err)
{
	g_autofree char *path = path_of(session->work);
	g_autoptr(cJSON) json = state_json(&session->state);

	return state_file_save_json(path, json, FILE_CACHED, err);
}

static bool store_said(struct agent_session *session, const char *text, GError **err)
{
	g_ptr_array_add(session->state.said, mask_copy_for_model(session->work->secrets, text));
	return agent_session_save(session, err);
}

bool agent_session_say(struct agent_session *session, const char *text, GError **err)
{
	log_print(session->work->log, LOG_NOTE, "%s", text);
	return store_said(session, text, err);
}

bool agent_session_gather(struct agent_session *session, const char *message, GError **err)
{
	struct worker_context *work = session->work;

	if (message && !agent_session_say(session, message, err))
		return false;
	for (;;) {
		g_autofree char *note = work->hooks->next_note(work);
		if (!note)
			return true;
		if (!store_said(session, note, err))
			return false;
		work->hooks->heard(work);
	}
}

int agent_session_count(const struct agent_session *session)
{
	return (int)session->state.said->len;
}

const char *agent_session_answer(const struct agent_session *session)
{
	if (session->state.answered != agent_session_count(session))
		return NULL;
	return session->state.answer;
}

/* The number of our messages that came before the agent's last answer. */
static int answered_count(const struct agent_session *session)
{
	return CLAMP(session->state.answered, 0, agent_session_count(session));
}

/* Appends our messages from index `from` up to, but not including, index `to`. */
static void append_said(GString *out, const struct agent_session *session, int from, int to,
			const char *heading)
{
	if (from < to && heading)
		g_string_append_printf(out, "\n\n## %s", heading);
	for (int i = from; i < MIN(to, agent_session_count(session)); i++) {
		if (out->len)
			g_string_append(out, "\n\n");
		g_string_append(out, session->state.said->pdata[i]);
	}
}

/* Chat and subagents have messages in place of a brief. */
static bool keeps_past_turns(const struct agent_session *session)
{
	return session->work->kind == JOB_CHAT || session->work->kind == JOB_SUBAGENT;
}

static void append_earlier_work(GString *out, const struct agent_session *session)
{
	const char *answer = session->state.answer;

	if (session->state.heard != AGENT_SESSION_NEVER)
		g_string_append(out, "\n\n## SO FAR\nYou have worked on this task before, and the "
				     "files may hold that work. Check them first.");
	append_said(out, session, 0, answered_count(session), "SAID TO YOU EARLIER");
	if (!text_empty(answer)) {
		const size_t len = strlen(answer);
		g_string_append_printf(
			out, "\n\n## YOUR LAST ANSWER\n%s",
			answer + text_prefix(answer, len, len - MIN(len, RELAYED_ANSWER)));
	}
}

static bool append_past_turns(GString *out, const struct agent_session *session, GError **err)
{
	g_autofree char *turns = past_turns_read(session->work, err);

	if (!turns)
		return false;
	if (*turns)
		g_string_append_printf(out, "\n\n## THE CONVERSATION SO FAR%s", turns);
	return true;
}

char *agent_session_whole(const struct agent_session *session, GError **err)
{
	g_autoptr(GString) out = g_string_new(session->work->system);

	user_setup_append_notes(out, session->work);
	if (session->work->toolbox)
		tool_server_explain(session->work, out);
	g_string_append_printf(out, "\n%s", text_or(session->work->brief, ""));
	if (!keeps_past_turns(session))
		append_earlier_work(out, session);
	else if (!append_past_turns(out, session, err))
		return NULL;
	append_said(out, session, answered_count(session), agent_session_count(session),
		    "SAID TO YOU NOW");
	g_string_append_c(out, '\n');
	return text_steal(&out);
}

char *agent_session_news(const struct agent_session *session)
{
	GString *out = g_string_new(NULL);

	append_said(out, session, MAX(session->state.heard, 0), agent_session_count(session), NULL);
	if (!out->len && session->work->kind != JOB_TASK)
		g_string_append(out, "You were interrupted. Go on, and end with your answer.");
	else if (!out->len)
		g_string_append(out, "You were interrupted. Check the files, go on with the task, "
				     "and end with the report.");
	return g_string_free(out, FALSE);
}

bool agent_session_heard(struct agent_session *session, int count, GError **err)
{
	session->state.heard = count;
	return agent_session_save(session, err);
}

bool agent_session_answered(struct agent_session *session, int count, const char *text,
			    GError **err)
{
	const int earlier = answered_count(session);
	const char *const *said = (const char *const *)session->state.said->pdata;

	if (keeps_past_turns(session) && count > earlier &&
	    !past_turns_add(session->work, said + earlier, count - earlier, text, err))
		return false;
	session->state.answered = count;
	text_take(&session->state.answer, mask_copy_for_model(session->work->secrets, text));
	return agent_session_heard(session, count, err);
}

void agent_session_reset_agent(struct agent_session *session)
{
	agent_home_remove(session->work);
	g_clear_pointer(&session->state.session, g_free);
}

/* An empty object for a conversation that has not begun. */
static cJSON *read_saved(const struct worker_context *work, GError **err)
{
	g_autofree char *path = path_of(work);

	if (!file_exists(path))
		return cJSON_CreateObject();
	g_autoptr(GBytes) text = file_read(path, G_MAXINT, err);
	if (!text)
		return NULL;
	g_autoptr(cJSON) json = json_parse(span_of_bytes(text), NULL);
	if (!cJSON_IsObject(json))
		return fail_null(err, ERR_FAILED, "%s is damaged; dispatch the task again", path);
	return g_steal_pointer(&json);
}

bool agent_session_init(struct agent_session *session, struct worker_context *work, GError **err)
{
	g_autoptr(cJSON) saved = read_saved(work, err);

	if (!saved)
		return false;
	session->work = work;
	state_init(&session->state, saved);
	return true;
}

void agent_session_clear(struct agent_session *session)
{
	state_clear(&session->state);
}
