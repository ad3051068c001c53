#include "sandbox/exec.h"

#include "base/file.h"
#include "base/mask.h"
#include "base/text.h"
#include "sandbox/limits/watcher.h"
#include "sandbox/output/capture.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define MAX_OUTPUT_WITHOUT_LOG 600000
#define TAIL_BYTES 1500

/*
 * This byte is printed inside the sandbox before the command starts. The exit status cannot tell
 * us that it started, because bubblewrap's own failures are status 1 too.
 */
#define STARTED "\036"

struct output_sink {
	struct sink sink;
	struct job_log *log;
	struct capture *capture;
	bool *started;
};

/* Returns false if the command must be ended. */
static bool keep_output(const struct output_sink *output, struct span bytes)
{
	capture_add(output->capture, bytes);
	if (!output->log)
		return capture_size(output->capture) <= MAX_OUTPUT_WITHOUT_LOG;
	if (!log_write(output->log, LOG_OUTPUT, bytes))
		return false;
	return capture_size(output->capture) <= EXEC_MAX_OUTPUT;
}

static bool write_output(const struct sink *sink, struct span bytes)
{
	const struct output_sink *output = (const struct output_sink *)sink;

	if (*output->started)
		return keep_output(output, bytes);

	const char *mark = memchr(bytes.start, *STARTED, bytes.len);
	if (!mark)
		return keep_output(output, bytes);

	const struct span before = { bytes.start, (size_t)(mark - bytes.start) };
	const struct span after = { mark + 1, bytes.len - before.len - 1 };
	*output->started = true;
	return keep_output(output, before) && keep_output(output, after);
}

static char **with_start_mark(const char *const *argv)
{
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

	g_strv_builder_add_many(builder, "/bin/sh", "-c", "printf '" STARTED "'; exec \"$@\"", "sh",
				NULL);
	g_strv_builder_addv(builder, (const char **)argv);
	return g_strv_builder_end(builder);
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

static int open_unnamed_file(const char *folder)
{
	if (!folder)
		return CAPTURE_NO_FILE;

	g_autofree char *path = g_build_filename(folder, "output-XXXXXX", NULL);
	const int file = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);
	if (file < 0)
		return CAPTURE_NO_FILE;
	unlink(path);
	return file;
}

static GBytes *map_file(int file)
{
	g_autoptr(GMappedFile) mapped = g_mapped_file_new_from_fd(file, FALSE, NULL);

	if (!mapped)
		return NULL;
	return g_mapped_file_get_bytes(mapped);
}

/* Leaves `result->output` NULL, and the starter's words in `complaint`, if it was not started. */
static bool run_once(const struct sandbox_command *sandboxed, const struct exec_limits *limits,
		     struct exec_result *result, GString *complaint, GError **err)
{
	const char *const *secrets = limits->log ? log_secrets(limits->log) : NULL;
	const int file = open_unnamed_file(limits->whole_output_folder);
	g_autoptr(Capture) capture = capture_new(secrets, EXEC_KEPT_OUTPUT, file);
	bool started = false;
	const struct output_sink output = { { write_output }, limits->log, capture, &started };
	const struct command command = {
		.argv = text_list(sandboxed->argv),
		.dir = sandboxed->dir,
		.env = text_list(sandboxed->env),
		.sink = &output.sink,
		.time_limit = limits->time_limit,
		.cancel = limits->cancel,
		.queued = sandboxed->queued,
	};

	result->output = NULL;
	result->whole_output = NULL;
	if (!process_run(&command, &result->exit, err))
		return false;
	if (limits->log) {
		errno = log_failure(limits->log);
		if (errno != 0)
			return fail_errno(err, "cannot write the log");
	}
	capture_end(capture);

	const struct captured captured = capture_take(capture);
	g_autoptr(GString) text = captured.text;
	if (!started && result->exit.ending == ENDED_BY_ITSELF) {
		g_string_assign(complaint, text->str);
		return true;
	}
	result->output = g_steal_pointer(&text);

	const bool is_saved = file != CAPTURE_NO_FILE && !capture_failure(capture);
	if (is_saved && !captured.is_whole && !exec_passed(result))
		result->whole_output = map_file(file);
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
		if (result->output) {
			result->passed_limit = watcher_take_report(spec.limit_report);
			return true;
		}
	} while (sandbox_renew(sandbox, &spec, &sandboxed));
	return fail_not_started(&sandboxed, complaint, err);
}

void exec_result_clear(struct exec_result *result)
{
	if (result->output)
		g_string_free(result->output, TRUE);
	g_bytes_unref(result->whole_output);
	g_free(result->passed_limit);
	*result = (struct exec_result){ 0 };
}

bool exec_passed(const struct exec_result *result)
{
	return result->exit.ending == ENDED_BY_ITSELF && !result->exit.status;
}

char *exec_describe(const struct exec_result *result)
{
	if (result->passed_limit)
		return g_strdup(result->passed_limit);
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
	const size_t excess = exec_passed(result) ? all->len - MIN(all->len, TAIL_BYTES) : 0;
	const size_t start = text_prefix(all->str, all->len, excess);
	return g_strchomp(g_strdup(all->str + start));
}
