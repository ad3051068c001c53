#include "worker/dialogue.h"

#include "base/file.h"
#include "base/text.h"
#include "worker/lodging.h"
#include "worker/secrets.h"

#define RELAYED_ANSWER 16384

static char *path_of(const struct work *work)
{
	return g_strconcat(work->memory, ".dialogue", NULL);
}

bool dialogue_save(const struct dialogue *dialogue, GError **err)
{
	g_autofree char *path = path_of(dialogue->work);
	g_autofree char *text = json_print(dialogue->kept);

	return file_save(path, span_of(text), FILE_CACHED, err);
}

bool dialogue_say(struct dialogue *dialogue, const char *text, GError **err)
{
	g_autofree char *safe = secrets_masked(dialogue->work->secrets, text);

	stream_print(dialogue->work->stream, STREAM_NOTE, "%s", text);
	json_push(dialogue->kept, "said", cJSON_CreateString(safe));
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
	return cJSON_GetArraySize(json_get(dialogue->kept, "said"));
}

const char *dialogue_answer(const struct dialogue *dialogue)
{
	return json_int(dialogue->kept, "answered", -1) == dialogue_count(dialogue)
		       ? json_string(dialogue->kept, "answer")
		       : NULL;
}

static void append_said(GString *out, const struct dialogue *dialogue, gint64 from, gint64 to,
			const char *heading)
{
	const cJSON *item;
	gint64 i = 0;

	if (from < to && heading)
		g_string_append_printf(out, "\n\n## %s", heading);
	cJSON_ArrayForEach(item, json_get(dialogue->kept, "said")) {
		if (i >= from && i < to)
			g_string_append_printf(out, "%s%s", out->len ? "\n\n" : "",
					       text_or(cJSON_GetStringValue(item), ""));
		i++;
	}
}

char *dialogue_whole(const struct dialogue *dialogue)
{
	const struct work *work = dialogue->work;
	const char *answer = json_string(dialogue->kept, "answer");
	const gint64 told = json_int(dialogue->kept, "answered", 0);
	GString *out = g_string_new(work->system);

	g_string_append_printf(out, "\n%s", text_or(work->brief, ""));
	if (json_has(dialogue->kept, "heard"))
		g_string_append(out, "\n\n## SO FAR\nYou have worked on this task before, and the "
				     "files may hold that work. Check them first.");
	append_said(out, dialogue, 0, told, "SAID TO YOU EARLIER");
	if (!text_empty(answer)) {
		const size_t len = strlen(answer);
		g_string_append_printf(
			out, "\n\n## YOUR LAST ANSWER\n%s",
			answer + text_prefix(answer, len, len - MIN(len, RELAYED_ANSWER)));
	}
	append_said(out, dialogue, told, dialogue_count(dialogue), "SAID TO YOU NOW");
	return g_string_free(g_string_append_c(out, '\n'), FALSE);
}

char *dialogue_news(const struct dialogue *dialogue)
{
	GString *out = g_string_new(NULL);

	append_said(out, dialogue, json_int(dialogue->kept, "heard", 0), dialogue_count(dialogue),
		    NULL);
	if (!out->len)
		g_string_append(out, "You were interrupted. Check the files, go on with the task, "
				     "and end with the report.");
	return g_string_free(out, FALSE);
}

bool dialogue_heard(struct dialogue *dialogue, int count, GError **err)
{
	json_set_int(dialogue->kept, "heard", count);
	return dialogue_save(dialogue, err);
}

bool dialogue_answered(struct dialogue *dialogue, int count, const char *text, GError **err)
{
	g_autofree char *safe = secrets_masked(dialogue->work->secrets, text);

	json_set_int(dialogue->kept, "answered", count);
	json_set_string(dialogue->kept, "answer", safe);
	return dialogue_heard(dialogue, count, err);
}

void dialogue_evict(struct dialogue *dialogue)
{
	lodging_remove(dialogue->work);
	json_set(dialogue->kept, "session", NULL);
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
		json_set(dialogue->kept, "session", NULL);
	return file_make_folder(lodging, 0700, err) &&
	       (json_has(work->agent, "acp") ? acp_turn : piped_turn)(dialogue, answer, err);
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
	cJSON_Delete(((struct dialogue *)worker)->kept);
	g_free(worker);
}

struct worker *dialogue_new(struct work *work, GError **err)
{
	g_autofree char *path = path_of(work);
	g_autoptr(GBytes) text =
		file_exists(path) ? file_read(path, G_MAXINT, err) : g_bytes_new_static("{}", 2);
	g_autoptr(cJSON) kept = text ? json_parse(span_of_bytes(text), NULL) : NULL;

	if (!text)
		return NULL;
	if (!cJSON_IsObject(kept))
		return fail_null(err, ERR_FAILED, "%s is damaged; dispatch the task again", path);

	struct dialogue *dialogue = g_new(struct dialogue, 1);
	*dialogue = (struct dialogue){ { converse, dialogue_free }, work, g_steal_pointer(&kept) };
	return &dialogue->worker;
}
