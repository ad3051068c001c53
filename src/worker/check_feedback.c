#include "worker/check_feedback.h"

#include "base/file.h"
#include "base/text.h"
#include "plan/admit.h"
#include "sandbox/output/excerpt.h"
#include "worker/builtin/saved_output.h"
#include "worker/builtin/tools.h"

#define BYTES_FOR_AGENTS 25000 /* we do not know an agent's budget */
#define BLOCK_BYTES 65536

/* A message stays in the conversation for longer than a tool's result, so it gets half the room. */
static size_t room_for_output(struct worker_context *work)
{
	if (!work->endpoint)
		return BYTES_FOR_AGENTS;

	const struct limits limits = work->hooks->limits(work, NULL);
	return tools_result_limit(budget_of(work->spec, work->budget, &limits).total) / 2;
}

/* Returns its path for the model, or NULL. The caller frees. */
static char *save_whole(const struct worker_context *work, struct span output)
{
	autofd int file = saved_output_begin(work, NULL);
	char *path = NULL;

	if (file >= 0 && file_write_all(file, output))
		path = saved_output_keep(work, NULL);
	saved_output_discard(work);
	return path;
}

static void append_output(GString *message, const struct worker_context *work, struct span output,
			  size_t limit)
{
	g_autoptr(Excerpt) excerpt = excerpt_new(limit);

	/* An excerpt copies what it is given of a line, and one line may be all of the output. */
	for (size_t done = 0; done < output.len && !event_raised(work->cancel);) {
		const size_t len = text_prefix(output.start + done, output.len - done, BLOCK_BYTES);
		excerpt_add(excerpt, (struct span){ output.start + done, len });
		done += len;
	}
	if (work->endpoint && !excerpt_is_whole(excerpt)) {
		g_autofree char *path = save_whole(work, output);
		if (path)
			g_string_append_printf(message, SAVED_OUTPUT_NOTE, path);
	}

	g_autoptr(GString) text = excerpt_finish(excerpt);
	g_string_append(message, g_strchomp(text->str));
}

char *check_feedback_write(struct worker_context *work, const struct checks *checks,
			   const GPtrArray *whole_outputs)
{
	GString *message = g_string_new(NULL);
	guint failures = 0;

	for (guint i = 0; i < checks->count; i++)
		if (check_is_failed_by_worker(&checks->items[i]))
			failures++;

	const size_t share = room_for_output(work) / MAX(failures, 1);
	for (guint i = 0; i < checks->count; i++) {
		const struct check *check = &checks->items[i];
		GBytes *whole = whole_outputs->pdata[i];
		if (!check_is_failed_by_worker(check))
			continue;
		g_string_append_printf(message,
				       "The check `%s` failed on your result in a new copy (%s):\n",
				       check->command, check->outcome);
		append_output(message, work, whole ? span_of_bytes(whole) : span_of(check->output),
			      MAX(share, EXCERPT_LEAST_LIMIT));
		g_string_append_c(message, '\n');
	}
	g_string_append(message, "Mend the cause, then report again.");
	return g_string_free(message, FALSE);
}
