#include "sandbox/exec.h"

#include "base/file.h"
#include "base/mask.h"
#include "base/text.h"

#include <errno.h>

#define KEPT_AT_START (EXEC_KEPT_OUTPUT / 3)
#define KEPT_AT_END (EXEC_KEPT_OUTPUT * 2 / 3)
#define MAX_OUTPUT_WITHOUT_LOG (EXEC_KEPT_OUTPUT * 100)
#define TAIL_BYTES 1500

/*
 * This byte is printed inside the sandbox before the command starts. The exit status cannot tell
 * us that it started, because bubblewrap's own failures are status 1 too.
 */
#define STARTED "\036"

struct captured_output {
	GString *head, *tail;
	gint64 total; /* bytes, with those that were not kept */
	bool started;
};

struct capture {
	struct sink sink;
	struct job_log *log;
	struct captured_output *output;
};

/* Returns false if the command must be ended. */
static bool capture_keep(const struct capture *capture, struct span bytes)
{
	struct captured_output *output = capture->output;
	const size_t for_head = MIN(bytes.len, KEPT_AT_START - output->head->len);
	const size_t for_tail = MIN(bytes.len - for_head, KEPT_AT_END);

	output->total += (gint64)bytes.len;
	g_string_append_len(output->head, bytes.start, (gssize)for_head);
	g_string_append_len(output->tail, span_end(bytes) - for_tail, (gssize)for_tail);
	if (output->tail->len > KEPT_AT_END)
		g_string_erase(output->tail, 0, (gssize)(output->tail->len - KEPT_AT_END));
	if (!capture->log)
		return output->total <= MAX_OUTPUT_WITHOUT_LOG;
	if (!log_write(capture->log, LOG_OUTPUT, bytes))
		return false;
	return output->total <= EXEC_MAX_OUTPUT;
}

static bool capture_write(const struct sink *sink, struct span bytes)
{
	const struct capture *capture = (const struct capture *)sink;

	if (capture->output->started)
		return capture_keep(capture, bytes);

	const char *mark = memchr(bytes.start, *STARTED, bytes.len);
	if (!mark)
		return capture_keep(capture, bytes);

	const struct span before = { bytes.start, (size_t)(mark - bytes.start) };
	const struct span after = { mark + 1, bytes.len - before.len - 1 };
	capture->output->started = true;
	return capture_keep(capture, before) && capture_keep(capture, after);
}

static char **with_start_mark(const char *const *argv)
{
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

	g_strv_builder_add_many(builder, "/bin/sh", "-c", "printf '" STARTED "'; exec \"$@\"", "sh",
				NULL);
	g_strv_builder_addv(builder, (const char **)argv);
	return g_strv_builder_end(builder);
}

/* Half of a secret would not be recognised later, so the gap grows to take in any that it cuts. */
static void mark_gap(const struct capture *capture)
{
	const char *const *secrets = capture->log ? log_secrets(capture->log) : NULL;
	GString *head = capture->output->head, *tail = capture->output->tail;

	g_string_truncate(head, head->len - mask_partial_at_end(secrets, span_of_string(head)));
	g_string_erase(tail, 0, (gssize)mask_partial_at_start(secrets, span_of_string(tail)));
	g_string_append_printf(head, "\n[%" G_GINT64_FORMAT " bytes left out]\n",
			       capture->output->total - (gint64)(head->len + tail->len));
}

/* Joins the start and the end of the output as text that is safe to show. */
static GString *kept_text(const struct capture *capture)
{
	GString *head = capture->output->head, *tail = capture->output->tail;
	GString *text = g_string_new(NULL);

	if (capture->output->total > EXEC_KEPT_OUTPUT)
		mark_gap(capture);
	g_string_append_len(head, tail->str, (gssize)tail->len);
	g_autofree char *lines = text_with_line_feeds(head->str, head->len);
	text_append_clean(text, lines, strlen(lines), TEXT_BLOCK);
	return text;
}

static bool fail_not_started(const struct sandbox_command *command, GString *output, GError **err)
{
	const char *starter = command->queued ? "the launcher" : "the sandbox";
	g_autofree char *said = text_clean(g_strstrip(output->str), TEXT_LINE);

	return fail(err, ERR_WAITING,
		    "the command was not run, since %s did not start it (%s); see "
		    "'dshboard doctor'",
		    starter, text_or(said, "it said nothing"));
}

/* Leaves `result->output` NULL, and the starter's words in `complaint`, if it was not started. */
static bool run_once(const struct sandbox_command *sandboxed, const struct exec_limits *limits,
		     struct exec_result *result, GString *complaint, GError **err)
{
	g_autoptr(GString) head = g_string_new(NULL);
	g_autoptr(GString) tail = g_string_new(NULL);
	struct captured_output output = { .head = head, .tail = tail };
	const struct capture capture = { { capture_write }, limits->log, &output };
	const struct command command = {
		.argv = text_list(sandboxed->argv),
		.dir = sandboxed->dir,
		.env = text_list(sandboxed->env),
		.sink = &capture.sink,
		.time_limit = limits->time_limit,
		.cancel = limits->cancel,
		.queued = sandboxed->queued,
	};

	result->output = NULL;
	if (!process_run(&command, &result->exit, err))
		return false;
	if (limits->log) {
		errno = log_failure(limits->log);
		if (errno != 0)
			return fail_errno(err, "cannot write the log");
	}
	if (!output.started && result->exit.ending == ENDED_BY_ITSELF)
		g_string_assign(complaint, head->str);
	else
		result->output = kept_text(&capture);
	return true;
}

bool exec_run(struct sandbox *sandbox, struct sandbox_spec spec, const struct exec_limits *limits,
	      struct exec_result *result, GError **err)
{
	g_auto(SandboxCommand) sandboxed = { 0 };
	g_autoptr(GString) complaint = g_string_new(NULL);
	g_auto(GStrv) argv = with_start_mark(spec.argv);

	spec.argv = text_list(argv);
	sandbox_prepare(sandbox, &spec, &sandboxed);
	do {
		if (!run_once(&sandboxed, limits, result, complaint, err))
			return false;
		if (result->output)
			return true;
	} while (sandbox_renew(sandbox, &spec, &sandboxed));
	return fail_not_started(&sandboxed, complaint, err);
}

void exec_result_clear(struct exec_result *result)
{
	if (result->output)
		g_string_free(result->output, TRUE);
	*result = (struct exec_result){ 0 };
}

bool exec_passed(const struct exec_result *result)
{
	return result->exit.ending == ENDED_BY_ITSELF && !result->exit.status;
}

char *exec_describe(const struct exec_result *result)
{
	switch (result->exit.ending) {
	case ENDED_CANCELLED:
		return g_strdup("stopped");
	case ENDED_TIME_LIMIT:
		return g_strdup("ended at its time limit (commandTimeoutMs)");
	case ENDED_BY_SINK:
		return g_strdup("ended for printing too much");
	default:
		return g_strdup_printf("exit status %d", result->exit.status);
	}
}

char *exec_masked_tail(struct exec_result *result, const char *const *secrets)
{
	mask_for_model(secrets, result->output);

	const GString *all = result->output;
	const size_t excess = all->len - MIN(all->len, TAIL_BYTES);
	const size_t start = text_prefix(all->str, all->len, excess);
	return g_strchomp(g_strdup(all->str + start));
}
