#include "review/comparison.h"

#include "base/clock.h"
#include "base/embedded.h"
#include "base/text.h"
#include "base/thread.h"

#include <errno.h>
#include <poll.h>

enum comparison_stage {
	COMPARISON_UNSTARTED,
	COMPARISON_RUNNING,
	COMPARISON_ENDED,
};

struct comparison {
	struct copy_pool *pool;
	struct check_run run;
	char *tree;
	enum comparison_stage stage;
	pthread_t thread;
	struct event stop, done;
	enum check_ending *endings; /* its thread's own while it runs */
};

static enum check_ending *unknown_endings(const struct check_run *run)
{
	return g_new0(enum check_ending, g_strv_length((char **)run->commands));
}

static bool reports(const GString *output, const char *what)
{
	const char *expression =
		json_string(json_get(embedded_yaml("checks.yaml"), "reports"), what);

	return g_regex_match_simple(expression, output->str, G_REGEX_RAW | G_REGEX_MULTILINE, 0);
}

static enum check_ending ending_of(const struct check_run *run, const struct exec_result *outcome)
{
	if (exec_passed(outcome))
		return CHECK_PASSED;
	if (run->lacks_new_tests && reports(outcome->output, "lowCoverage") &&
	    !reports(outcome->output, "failedTests"))
		return CHECK_NOT_RUN;
	return CHECK_FAILED;
}

static void run_commands(struct comparison *comparison, struct copy *copy)
{
	const struct check_run *run = &comparison->run;
	g_autofree enum check_ending *endings = unknown_endings(run);
	bool all_are_known = true;

	for (guint i = 0; run->commands[i]; i++) {
		g_auto(ExecResult) outcome = { 0 };
		if (!copy_check(copy, run->commands[i], &outcome, NULL))
			return;
		if (outcome.exit.ending == ENDED_CANCELLED)
			return;
		endings[i] = ending_of(run, &outcome);
		all_are_known = all_are_known && endings[i] != CHECK_NOT_RUN;
	}
	if (all_are_known && !copy_doubt(copy))
		check_cache_store(run, endings);
	g_free(comparison->endings);
	comparison->endings = g_steal_pointer(&endings);
}

static void *comparison_thread(void *data)
{
	static const char *const no_secrets[] = { NULL };
	struct comparison *comparison = data;
	/* A command without a log may print only a little, so it gets one that keeps nothing. */
	g_autoptr(JobLog) log = log_open("/dev/null", no_secrets, NULL);
	g_autoptr(Copy) copy = NULL;

	if (log) {
		const struct copy_order order = { .use = COPY_TO_CHECK,
						  .tree = comparison->tree,
						  .copy_setup = comparison->run.copy_setup,
						  .log = log,
						  .cancel = &comparison->stop };
		copy = copy_new(comparison->pool, &order);
		run_commands(comparison, copy);
	}
	event_raise(&comparison->done);
	return NULL;
}

static void start_thread(struct comparison *comparison)
{
	if (thread_start(&comparison->thread, comparison_thread, comparison) == 0)
		comparison->stage = COMPARISON_RUNNING;
}

static void end_thread(struct comparison *comparison)
{
	if (comparison->stage != COMPARISON_RUNNING)
		return;
	event_raise(&comparison->stop);
	pthread_join(comparison->thread, NULL);
	comparison->stage = COMPARISON_ENDED;
}

struct comparison *comparison_start(struct copy_pool *pool, const struct check_run *run)
{
	struct comparison *comparison = g_new(struct comparison, 1);

	*comparison = (struct comparison){ .pool = pool,
					   .run = *run,
					   .tree = g_strdup(run->tree),
					   .endings = check_cache_find(run) };
	comparison->run.tree = comparison->tree;
	event_init(&comparison->stop);
	event_init(&comparison->done);
	if (comparison->endings) {
		comparison->stage = COMPARISON_ENDED;
		return comparison;
	}
	comparison->endings = unknown_endings(run);
	if (run->workspace->config->sandbox)
		start_thread(comparison);
	return comparison;
}

void comparison_free(struct comparison *comparison)
{
	if (!comparison)
		return;
	end_thread(comparison);
	event_clear(&comparison->stop);
	event_clear(&comparison->done);
	g_free(comparison->endings);
	g_free(comparison->tree);
	g_free(comparison);
}

bool comparison_matches(const struct comparison *comparison, const struct check_run *run)
{
	return text_is(comparison->tree, run->tree) &&
	       comparison->run.installs.signature == run->installs.signature;
}

static void wait_for_either(const struct event *one, const struct event *other, gint64 patience_ms)
{
	struct pollfd events[] = { { event_fd(one), POLLIN, 0 }, { event_fd(other), POLLIN, 0 } };
	const gint64 deadline = clock_ticks() + patience_ms;

	while (poll(events, COUNT(events), clock_until(deadline)) < 0)
		if (errno != EINTR)
			return;
}

const enum check_ending *comparison_wait(struct comparison *comparison, const struct event *cancel,
					 gint64 patience_ms)
{
	if (comparison->stage == COMPARISON_UNSTARTED)
		start_thread(comparison);
	if (comparison->stage == COMPARISON_RUNNING)
		wait_for_either(&comparison->done, cancel, patience_ms);
	end_thread(comparison);
	return comparison->endings;
}
