#include "sandbox/exec.h"

#include "base/file.h"
#include "base/mask.h"
#include "base/text.h"

#include <errno.h>

#define TAIL_BYTES 1500

#define STARTED "\036" /* printed from inside, since bubblewrap's own failures are status 1 too */

struct capture {
	struct sink sink;
	struct job_log *log;
	GString *head, *tail;
	gint64 *total;
	bool *started;
};

static bool capture_keep(const struct capture *c, struct span bytes)
{
	const size_t first = MIN(bytes.len, COPY_KEPT_OUTPUT / 3 - c->head->len),
		     kept = COPY_KEPT_OUTPUT * 2 / 3;
	const size_t last = MIN(bytes.len - first, kept);

	*c->total += (gint64)bytes.len;
	g_string_append_len(c->head, bytes.start, (gssize)first);
	g_string_append_len(c->tail, span_end(bytes) - last, (gssize)last);
	if (c->tail->len > kept)
		g_string_erase(c->tail, 0, (gssize)(c->tail->len - kept));
	if (!c->log)
		return *c->total <= COPY_KEPT_OUTPUT * 100;
	return log_write(c->log, LOG_OUTPUT, bytes) && *c->total <= COPY_MAX_OUTPUT;
}

static bool capture_write(const struct sink *sink, struct span bytes)
{
	const struct capture *c = (const struct capture *)sink;
	const char *mark = *c->started ? NULL : memchr(bytes.start, *STARTED, bytes.len);

	if (!mark)
		return capture_keep(c, bytes);
	*c->started = true;
	return capture_keep(c, (struct span){ bytes.start, (size_t)(mark - bytes.start) }) &&
	       capture_keep(c, (struct span){ mark + 1, (size_t)(span_end(bytes) - mark) - 1 });
}

static char **announced(const char *const *argv)
{
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

	g_strv_builder_add_many(builder, "/bin/sh", "-c", "printf '" STARTED "'; exec \"$@\"", "sh",
				NULL);
	g_strv_builder_addv(builder, (const char **)argv);
	return g_strv_builder_end(builder);
}

/* Half of a secret would not be recognised later, so the gap takes in any that it cuts. */
static void mark_gap(const struct capture *c)
{
	const char *const *secrets = c->log ? log_secrets(c->log) : NULL;

	g_string_truncate(c->head,
			  c->head->len - secrets_cut_at_end(secrets, span_of_string(c->head)));
	g_string_erase(c->tail, 0, (gssize)secrets_cut_at_start(secrets, span_of_string(c->tail)));
	g_string_append_printf(c->head, "\n[%" G_GINT64_FORMAT " bytes left out]\n",
			       *c->total - (gint64)(c->head->len + c->tail->len));
}

bool exec_run(struct sandbox *sandbox, struct sandbox_spec request,
	      const struct exec_limits *limits, struct exec_result *outcome, GError **err)
{
	struct job_log *log = limits->log;
	g_auto(SandboxCommand) launch = { 0 };
	g_autoptr(GString) head = g_string_new(NULL);
	g_autoptr(GString) tail = g_string_new(NULL);
	gint64 total = 0;
	bool started = false;
	const struct capture capture = { { capture_write }, log, head, tail, &total, &started };
	g_auto(GStrv) argv = announced(request.argv);

	request.argv = text_list(argv);
	sandbox_prepare(sandbox, &request, &launch);
	const struct command command = {
		text_list(launch.argv),
		launch.dir,
		text_list(launch.env),
		.sink = &capture.sink,
		.time_limit = limits->time_limit,
		.cancel = limits->cancel,
		.queued = launch.queued,
	};
	if (!process_run(&command, &outcome->exit, err))
		return false;
	if (log && (errno = log_failure(log)))
		return fail_errno(err, "cannot write the log");
	if (!started && outcome->exit.ending == ENDED_BY_ITSELF) {
		g_autofree char *said = text_clean(g_strstrip(head->str), TEXT_LINE);
		return fail(err, ERR_WAITING,
			    "the command was not run, since %s did not start it (%s); see "
			    "'dshboard doctor'",
			    text_is(*launch.argv, "bwrap") ? "the sandbox" : "the launcher",
			    text_or(said, "it said nothing"));
	}
	if (total > COPY_KEPT_OUTPUT)
		mark_gap(&capture);
	g_string_append_len(head, tail->str, (gssize)tail->len);
	g_autofree char *lines = text_with_line_feeds(head->str, head->len);
	outcome->output = g_string_new(NULL);
	text_append_clean(outcome->output, lines, strlen(lines), TEXT_BLOCK);
	return true;
}

void exec_result_clear(struct exec_result *outcome)
{
	if (outcome->output)
		g_string_free(outcome->output, TRUE);
	*outcome = (struct exec_result){ 0 };
}

bool exec_passed(const struct exec_result *outcome)
{
	return outcome->exit.ending == ENDED_BY_ITSELF && !outcome->exit.status;
}

char *exec_describe(const struct exec_result *outcome)
{
	switch (outcome->exit.ending) {
	case ENDED_CANCELLED:
		return g_strdup("stopped");
	case ENDED_TIME_LIMIT:
		return g_strdup("ended at its time limit (commandTimeoutMs)");
	case ENDED_BY_SINK:
		return g_strdup("ended for printing too much");
	default:
		return g_strdup_printf("exit status %d", outcome->exit.status);
	}
}

char *exec_masked_tail(struct exec_result *outcome, const char *const *secrets)
{
	secrets_mask(secrets, outcome->output);

	const GString *all = outcome->output;
	return g_strchomp(g_strdup(
		all->str + text_prefix(all->str, all->len, all->len - MIN(all->len, TAIL_BYTES))));
}
