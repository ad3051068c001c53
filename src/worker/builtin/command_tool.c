#include "worker/builtin/command_tool.h"

#include "base/file.h"
#include "base/text.h"
#include "sandbox/output/excerpt.h"
#include "workcopy/copy_session.h"
#include "worker/builtin/saved_output.h"

#define DEFAULT_TIMEOUT_MS 120000
#define ROOM_FOR_NOTES 500 /* of the result's limit, for what we say beside the output */

#define NOT_RUN "not run, since a message from the person has come; it follows"

/* A person who has set commandTimeoutMs knows how long their commands take. */
static gint64 default_time_limit(const struct config *config)
{
	g_autoptr(cJSON) defaults = config_defaults();

	if (config->command_timeout_ms != json_int(defaults, "commandTimeoutMs", 0))
		return config->command_timeout_ms;
	return DEFAULT_TIMEOUT_MS;
}

static bool read_order(const struct tool_use *use, struct shell_order *order, GError **err)
{
	const struct config *config = use->work->workspace->config;
	const cJSON *seconds = json_get(use->args, "timeoutSeconds");
	const cJSON *background = json_get(use->args, "background");

	if (text_is(cJSON_GetStringValue(seconds), ""))
		seconds = NULL;
	if (text_is(cJSON_GetStringValue(background), ""))
		background = NULL;
	if (seconds && !(cJSON_IsNumber(seconds) && seconds->valuedouble >= 0))
		return fail(err, ERR_USAGE, "timeoutSeconds must be a number of seconds");
	if (background && !cJSON_IsBool(background))
		return fail(err, ERR_USAGE, "background must be true or false");

	*order = (struct shell_order){ .script = json_string(use->args, "command"),
				       .in_background = cJSON_IsTrue(background),
				       .interrupt = use->work->person_spoke };
	if (seconds && seconds->valuedouble > 0)
		order->time_limit = (gint64)MIN(seconds->valuedouble * 1000,
						(double)config->command_timeout_ms);
	else
		order->time_limit = default_time_limit(config);
	return true;
}

bool command_tool_start_session(struct tool_use *use, GError **err)
{
	const struct worker_context *work = use->work;
	g_autofree char *folder = saved_output_folder(work);
	g_autofree char *place = saved_output_place(work);
	g_autoptr(MountList) mounts = mount_list_new();
	const bool had_session = file_exists(folder);

	if (!had_session && !file_make_folder(folder, 0700, err))
		return false;
	mount_list_add(mounts, (struct mount){ MOUNT_READ_ONLY, folder, place });

	const enum session_start start = copy_session_start(work->copy, mounts, err);
	use->renewed_session = had_session && start == SESSION_STARTED;
	return start != SESSION_FAILED;
}

static char *describe_timeout(const struct tool_use *use, const struct shell_order *order)
{
	const gint64 longest = use->work->workspace->config->command_timeout_ms;
	const double seconds = (double)order->time_limit / 1000;

	if (order->time_limit >= longest)
		return g_strdup_printf(
			"ended at its time limit of %g s (commandTimeoutMs allows no more)",
			seconds);
	return g_strdup_printf("ended at its time limit of %g s (raise timeoutSeconds, up to "
			       "%.10g, or use background)",
			       seconds, (double)longest / 1000);
}

/* The caller frees. */
static char *describe_ending(const struct tool_use *use, const struct shell_order *order,
			     const struct shell_outcome *outcome)
{
	switch (outcome->ending) {
	case SHELL_IN_BACKGROUND:
		return g_strdup_printf("started in the background; 'kill -- -%d' ends it",
				       outcome->group);
	case SHELL_TIMED_OUT:
		return describe_timeout(use, order);
	case SHELL_INTERRUPTED:
		return g_strdup("interrupted by a message from the person");
	case SHELL_CANCELLED:
		return g_strdup("stopped");
	case SHELL_FLOODED:
		return g_strdup("ended for printing too much");
	case SHELL_LOST:
		return g_strdup("ended, since its shell session was killed");
	case SHELL_EXITED:
		break;
	}
	return g_strdup_printf("exit status %d", outcome->status);
}

static void tell_ending(struct tool_use *use, const struct shell_order *order,
			const struct shell_outcome *outcome)
{
	g_autofree char *ending = describe_ending(use, order, outcome);

	if (outcome->ending == SHELL_IN_BACKGROUND)
		log_print(use->work->log, LOG_NOTICE, "it runs in the background");
	else if (outcome->ending == SHELL_INTERRUPTED)
		log_print(use->work->log, LOG_NOTICE, "interrupted by your message");
	else if (outcome->ending != SHELL_EXITED || outcome->status != 0)
		log_print(use->work->log, LOG_ERROR, "%s", ending);
	g_string_append_printf(use->result, "%s\n", ending);
}

/* The output's file is kept only if it has, or will have, more than the result. */
static void tell_of_file(struct tool_use *use, const struct shell_outcome *outcome)
{
	g_autoptr(GError) error = NULL;

	if (outcome->output.is_whole && !outcome->prints_more)
		return;
	if (outcome->save_failure) {
		g_string_append_printf(use->result, "[The whole output could not be saved: %s]\n",
				       g_strerror(outcome->save_failure));
		return;
	}

	g_autofree char *path = saved_output_keep(use->work, &error);
	if (!path)
		g_string_append_printf(use->result, "[%s]\n", error->message);
	else if (outcome->prints_more)
		g_string_append_printf(use->result, "[Its further output goes to %s]\n", path);
	else
		g_string_append_printf(use->result, SAVED_OUTPUT_NOTE, path);
}

/* The file tools take paths from the root, so a model easily forgets where the shell is. */
static void tell_of_folder(struct tool_use *use)
{
	const char *folder = copy_session_folder(use->work->copy);

	if (!folder)
		return;

	g_autofree char *clean = text_clean(folder, TEXT_LINE);
	g_string_append_printf(use->result, "[The shell is in %s]\n", clean);
}

static bool run_in_session(const struct tool_use *use, const struct shell_order *order,
			   struct shell_outcome *outcome, GError **err)
{
	const size_t limit = MAX(use->limit, EXCERPT_LEAST_LIMIT + ROOM_FOR_NOTES) - ROOM_FOR_NOTES;
	const int file = saved_output_begin(use->work, err);

	if (file < 0)
		return false;
	return copy_session_run(use->work->copy, *order,
				capture_new(use->work->secrets, limit, file), outcome, err);
}

bool command_tool_run(struct tool_use *use, GError **err)
{
	g_auto(ShellOutcome) outcome = { 0 };
	struct shell_order order;

	if (!read_order(use, &order, err))
		return false;
	if (event_raised(order.interrupt)) {
		g_string_assign(use->result, NOT_RUN);
		return true;
	}
	if (!command_tool_start_session(use, err))
		return false;

	const bool has_run = run_in_session(use, &order, &outcome, err);
	if (has_run) {
		tell_ending(use, &order, &outcome);
		tell_of_folder(use);
		tell_of_file(use, &outcome);
		g_string_append(use->result, outcome.output.text->str);
	}
	saved_output_discard(use->work);
	return has_run;
}
