#include "run/chat/transcript.h"

#include "base/text.h"

#define MAX_TRANSCRIPT 16000 /* bytes */
#define MAX_ENTRY 8000

/* The entries arrive from the newest to the oldest. */
struct transcript {
	GString *text;
	bool is_full;
};

static void prepend(struct transcript *transcript, const char *speaker, const char *words)
{
	if (transcript->is_full || text_empty(words))
		return;

	g_autofree char *cut = text_cut(words, MAX_ENTRY);
	g_autofree char *entry = g_strdup_printf("%s: %s\n", speaker, cut);
	transcript->is_full = transcript->text->len + strlen(entry) > MAX_TRANSCRIPT;
	if (transcript->is_full)
		g_string_prepend(transcript->text, "(The start is left out.)\n");
	else
		g_string_prepend(transcript->text, entry);
}

char *transcript_of(const struct job *chat)
{
	g_autoptr(GString) text = g_string_new(NULL);
	struct transcript transcript = { text };
	const struct result_list *answers = chat->results;

	for (const struct note_list *note = chat->notes; note != chat->old_notes;
	     note = note->earlier) {
		for (; answers && answers != note->results; answers = answers->earlier)
			if (answers->result->report)
				prepend(&transcript, "Assistant", answers->result->report->summary);
		prepend(&transcript, note->source.plan ? "Notice" : "User", note->text);
	}
	if (!text->len)
		return NULL;
	return text_steal(&text);
}
