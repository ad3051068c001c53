#include "worker/agent/start.h"

#include "base/text.h"

#include <poll.h>
#include <unistd.h>

/* This prints one byte inside the sandbox, and then becomes the program. */
#define MARK_START "printf .; exec \"$@\""

static bool starts_at_once_in_sandbox(const struct config *config, const struct sandbox_spec *spec)
{
	g_auto(GStrv) launcher = json_texts(json_get(config->tree, "launcher"));

	if (spec->use_launcher && *launcher)
		return false;
	return config->sandbox;
}

static bool start_prepared(const struct sandbox_command *sandboxed, struct started_program *started,
			   GError **err)
{
	const struct command command = { .argv = text_list(sandboxed->argv),
					 .dir = sandboxed->dir,
					 .env = text_list(sandboxed->env),
					 .queued = sandboxed->queued };

	started->queued = sandboxed->queued;
	return process_start(&started->process, &command, err);
}

/* Takes the mark out of its output. The wait ends at `cancel`, which the caller will see too. */
static bool ends_before_mark(const struct process *process, const struct event *cancel)
{
	struct pollfd events[] = { { process->out, POLLIN, 0 }, { event_fd(cancel), POLLIN, 0 } };
	char mark;

	TEMP_FAILURE_RETRY(poll(events, COUNT(events), -1));
	return read(process->out, &mark, 1) == 0;
}

bool start_in_sandbox(struct sandbox *sandbox, struct sandbox_spec spec, const struct event *cancel,
		      struct started_program *started, GError **err)
{
	const struct config *config = sandbox_repo(sandbox)->workspace->config;
	const bool is_awaited = starts_at_once_in_sandbox(config, &spec);
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	g_auto(SandboxCommand) sandboxed = { 0 };

	if (is_awaited)
		g_strv_builder_add_many(builder, "/bin/sh", "-c", MARK_START, "sh", NULL);
	g_strv_builder_addv(builder, (const char **)spec.argv);

	g_auto(GStrv) argv = g_strv_builder_end(builder);
	spec.argv = text_list(argv);
	sandbox_prepare(sandbox, &spec, &sandboxed);
	while (start_prepared(&sandboxed, started, err)) {
		if (!is_awaited || !ends_before_mark(&started->process, cancel))
			return true;
		if (!sandbox_renew(sandbox, &spec, &sandboxed))
			return true;
		process_end(&started->process);
	}
	return false;
}
