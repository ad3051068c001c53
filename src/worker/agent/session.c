#include "worker/agent/session.h"

#include "base/file.h"
#include "base/mask.h"
#include "base/text.h"
#include "worker/agent/home.h"

/* A new session is shown this many bytes from the end of the last answer. */
#define RELAYED_ANSWER 16384

static char *path_of(const struct work *work)
{
	return g_strconcat(work->memory, ".dialogue", NULL);
}

static cJSON *state_json(const struct dialogue_state *state)
{
	cJSON *json = json_object("answer", state->answer, "session", state->session, NULL);

	for (guint i = 0; i < state->said->len; i++)
		json_push(json, "said", cJSON_CreateString(state->said->pdata[i]));
	if (state->answered != DIALOGUE_NEVER)
		json_set_int(json, "answered", state->answered);
	if (state->heard != DIALOGUE_NEVER)
		json_set_int(json, "heard", state->heard);
	if (state->cost > 0)
		json_set(json, "cost", cJSON_CreateNumber(state->cost));
	return json;
}

static void state_init(struct dialogue_state *state, const cJSON *json)
{
	const cJSON *said = json_get(json, "said");
	const cJSON *cost = json_get(json, "cost");
	const cJSON *item;

	*state = (struct dialogue_state){
		.said = g_ptr_array_new_with_free_func(g_free),
		.answer = g_strdup(json_string(json, "answer")),
		.answered = (int)json_int(json, "answered", DIALOGUE_NEVER),
		.heard = (int)json_int(json, "heard", DIALOGUE_NEVER),
		.session = g_strdup(json_string(json, "session")),
	};
	cJSON_ArrayForEach(item, said)
		g_ptr_array_add(state->said, g_strdup(text_or(cJSON_GetStringValue(item), "")));
	if (cJSON_IsNumber(cost))
		state->cost = cJSON_GetNumberValue(cost);
}

static void state_clear(struct dialogue_state *state)
{
	g_ptr_array_unref(state->said);
	g_free(state->answer);
	g_free(state->session);
}

bool dialogue_save(const struct dialogue *dialogue, GError **err)
{
	g_autofree char *path = path_of(dialogue->work);
	g_autoptr(cJSON) json = state_json(&dialogue->state);
	g_autofree char *text = json_print(json);

	return file_save(path, span_of(text), FILE_CACHED, err);
}

bool dialogue_say(struct dialogue *dialogue, const char *text, GError **err)
{
	stream_print(dialogue->work->stream, STREAM_NOTE, "%s", text);
	g_ptr_array_add(dialogue->state.said, secrets_masked(dialogue->work->secrets, text));
	return dialogue_save(dialogue, err);
}

bool dialogue_gather(struct dialogue *dialogue, const char *message, GError **err)
{
	struct work *work = dialogue->work;

	if (message && !dialogue_say(dialogue, message, err))
		return false;
	for (;;) {
		g_autofree char *note = work->hooks->next_note(work);
		if (!note)
			return true;
		if (!dialogue_say(dialogue, note, err))
			return false;
		work->hooks->heard(work);
	}
}

int dialogue_count(const struct dialogue *dialogue)
{
	return (int)dialogue->state.said->len;
}

const char *dialogue_answer(const struct dialogue *dialogue)
{
	if (dialogue->state.answered != dialogue_count(dialogue))
		return NULL;
	return dialogue->state.answer;
}

/* Appends our messages from index `from` up to, but not including, index `to`. */
static void append_said(GString *out, const struct dialogue *dialogue, int from, int to,
			const char *heading)
{
	if (from < to && heading)
		g_string_append_printf(out, "\n\n## %s", heading);
	for (int i = from; i < MIN(to, dialogue_count(dialogue)); i++) {
		if (out->len)
			g_string_append(out, "\n\n");
		g_string_append(out, dialogue->state.said->pdata[i]);
	}
}

char *dialogue_whole(const struct dialogue *dialogue)
{
	const struct work *work = dialogue->work;
	const char *answer = dialogue->state.answer;
	const int answered = MAX(dialogue->state.answered, 0);
	GString *out = g_string_new(work->system);

	g_string_append_printf(out, "\n%s", text_or(work->brief, ""));
	if (dialogue->state.heard != DIALOGUE_NEVER)
		g_string_append(out, "\n\n## SO FAR\nYou have worked on this task before, and the "
				     "files may hold that work. Check them first.");
	append_said(out, dialogue, 0, answered, "SAID TO YOU EARLIER");
	if (!text_empty(answer)) {
		const size_t len = strlen(answer);
		g_string_append_printf(
			out, "\n\n## YOUR LAST ANSWER\n%s",
			answer + text_prefix(answer, len, len - MIN(len, RELAYED_ANSWER)));
	}
	append_said(out, dialogue, answered, dialogue_count(dialogue), "SAID TO YOU NOW");
	return g_string_free(g_string_append_c(out, '\n'), FALSE);
}

char *dialogue_news(const struct dialogue *dialogue)
{
	GString *out = g_string_new(NULL);

	append_said(out, dialogue, MAX(dialogue->state.heard, 0), dialogue_count(dialogue), NULL);
	if (!out->len)
		g_string_append(out, "You were interrupted. Check the files, go on with the task, "
				     "and end with the report.");
	return g_string_free(out, FALSE);
}

bool dialogue_heard(struct dialogue *dialogue, int count, GError **err)
{
	dialogue->state.heard = count;
	return dialogue_save(dialogue, err);
}

bool dialogue_answered(struct dialogue *dialogue, int count, const char *text, GError **err)
{
	dialogue->state.answered = count;
	text_take(&dialogue->state.answer, secrets_masked(dialogue->work->secrets, text));
	return dialogue_heard(dialogue, count, err);
}

void dialogue_reset_agent(struct dialogue *dialogue)
{
	lodging_remove(dialogue->work);
	g_clear_pointer(&dialogue->state.session, g_free);
}

static bool take_turn(struct dialogue *dialogue, struct answer *answer, GError **err)
{
	const struct work *work = dialogue->work;
	g_autofree char *lodging = lodging_path(work->workspace, work->memory);

	if (dialogue_answer(dialogue)) {
		answer_set(answer, ANSWER_GIVEN, "%s", dialogue_answer(dialogue));
		return false;
	}
	if (!file_exists(lodging))
		g_clear_pointer(&dialogue->state.session, g_free);
	if (!file_make_folder(lodging, 0700, err))
		return false;
	if (json_has(work->agent, "acp"))
		return acp_turn(dialogue, answer, err);
	return piped_turn(dialogue, answer, err);
}

static void converse(struct worker *worker, const char *message, struct answer *answer)
{
	struct dialogue *dialogue = (struct dialogue *)worker;
	g_autoptr(GError) error = NULL;

	while (dialogue_gather(dialogue, message, &error) && take_turn(dialogue, answer, &error))
		message = NULL;
	if (error && flag_raised(dialogue->work->cancel))
		answer->kind = ANSWER_CANCELLED;
	else if (error)
		answer_set(answer, ANSWER_FAILED, "%s", error->message);
}

static void dialogue_free(struct worker *worker)
{
	struct dialogue *dialogue = (struct dialogue *)worker;

	state_clear(&dialogue->state);
	g_free(dialogue);
}

/* An empty object for a conversation that has not begun. */
static cJSON *read_saved(const struct work *work, GError **err)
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

struct worker *dialogue_new(struct work *work, GError **err)
{
	g_autoptr(cJSON) saved = read_saved(work, err);

	if (!saved)
		return NULL;
	struct dialogue *dialogue = g_new(struct dialogue, 1);
	*dialogue = (struct dialogue){ .worker = { converse, dialogue_free }, .work = work };
	state_init(&dialogue->state, saved);
	return &dialogue->worker;
}
