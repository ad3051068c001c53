#include "review/verify.h"

#include "base/clock.h"
#include "base/text.h"
#include "review/comparison.h"
#include "review/python_imports.h"
#include "review/test_changes.h"
#include "workcopy/lockfiles.h"

/*
 * The old code may hang where the new does not. So a comparison is waited for this long, plus twice
 * the time of the checks themselves.
 */
#define PATIENCE_MS 60000

/*
 * A task's own checks and the project's run in a copy each. So the project's never get the task's
 * network, and what is cached of them serves every task.
 */
enum group_kind {
	GROUP_OF_TASK,
	GROUP_OF_PROJECT,
};
#define GROUP_COUNT 2

struct check_group {
	char **commands; /* may be empty */
	guint count;
	guint first; /* the place of its first check among the job's */
	struct network_policy network;
	struct comparison *before; /* or NULL */
};

struct verifier {
	struct verify_order order;
	struct check_group groups[GROUP_COUNT];
	gint64 patience_ms;
	GPtrArray *whole_outputs;
	struct installs_seen installs; /* at the latest verifier_start_before() */
};

/* `whole_outputs` is NULL, or gets an entry for each check. */
static bool run_commands(struct copy *copy, const char *const *commands, const char *const *secrets,
			 struct checks *into, GPtrArray *whole_outputs, GError **err)
{
	copy_begin_checks(copy, commands);
	for (; *commands; commands++) {
		g_auto(ExecResult) outcome = { 0 };
		if (!copy_check(copy, *commands, &outcome, err))
			return false;
		if (outcome.exit.ending == ENDED_CANCELLED)
			return fail(err, ERR_FAILED, "stopped while verifying");

		struct check check = { .command = g_strdup(*commands),
				       .outcome = exec_describe(&outcome),
				       .passed = exec_passed(&outcome) };
		if (!check.passed)
			check.boundary = copy_explain_failure(copy, *commands, &outcome);
		check.output = exec_masked_tail(&outcome, secrets);
		checks_add(into, check);
		if (whole_outputs)
			g_ptr_array_add(whole_outputs, g_steal_pointer(&outcome.whole_output));
	}
	if (!copy_end_checks(copy, err))
		return false;
	if (copy_doubt(copy))
		checks_add_concern(into, CONCERN_DOUBT, copy_doubt(copy));
	return true;
}

bool verify_commands(struct copy *copy, const char *const *commands, const char *const *secrets,
		     struct checks *into, GError **err)
{
	return run_commands(copy, commands, secrets, into, NULL, err);
}

static void free_output(void *bytes)
{
	g_bytes_unref(bytes);
}

struct verifier *verifier_new(const struct verify_order *order)
{
	struct verifier *verifier = g_new0(struct verifier, 1);
	struct check_group *own = &verifier->groups[GROUP_OF_TASK];
	struct check_group *project = &verifier->groups[GROUP_OF_PROJECT];

	verifier->order = *order;
	verifier->whole_outputs = g_ptr_array_new_with_free_func(free_output);
	own->commands = json_texts(order->job->spec->verify);
	own->count = g_strv_length(own->commands);
	own->network = order->job->spec->network;
	project->commands = job_project_commands(order->job);
	project->count = g_strv_length(project->commands);
	project->network = network_only_services(own->network);
	project->first = own->count;
	return verifier;
}

void verifier_free(struct verifier *verifier)
{
	if (!verifier)
		return;
	for (guint i = 0; i < GROUP_COUNT; i++) {
		comparison_free(verifier->groups[i].before);
		g_strfreev(verifier->groups[i].commands);
	}
	g_ptr_array_unref(verifier->whole_outputs);
	g_free(verifier);
}

/* A check with the network may act outside its copy, so it never runs a second time unasked. */
static bool may_be_compared(const struct check_group *group)
{
	return group->count > 0 && !network_allows_any(group->network);
}

static struct check_run run_on(const struct verifier *verifier, const struct check_group *group,
			       const char *tree)
{
	return (struct check_run){ verifier->order.pool->workspace, verifier->order.copy_setup,
				   tree, text_list(group->commands), verifier->installs };
}

static struct comparison *compare_on(const struct verifier *verifier,
				     const struct check_group *group, const char *tree)
{
	const struct check_run run = run_on(verifier, group, tree);

	return comparison_start(verifier->order.pool, &run);
}

void verifier_start_before(struct verifier *verifier, const char *before)
{
	const struct verify_order *order = &verifier->order;

	verifier->installs = installs_look(order->pool->workspace, order->copy_setup);
	for (guint i = 0; i < GROUP_COUNT; i++) {
		struct check_group *group = &verifier->groups[i];
		if (!may_be_compared(group))
			continue;
		const struct check_run run = run_on(verifier, group, before);
		if (group->before && comparison_matches(group->before, &run))
			continue;
		comparison_free(group->before);
		group->before = comparison_start(order->pool, &run);
	}
}

static struct copy *new_copy(const struct verify_order *order, const char *tree,
			     struct network_policy network)
{
	return copy_new(order->pool, &(struct copy_order){
					     .use = COPY_TO_CHECK,
					     .tree = tree,
					     .copy_setup = order->copy_setup,
					     .log = order->log,
					     .cancel = order->cancel,
					     .whole_output_folder = order->whole_output_folder,
					     .network = network,
					     .install_network = order->job->spec->network,
				     });
}

static bool changes_a_lockfile(const struct file_changes *files)
{
	for (guint i = 0; files && i < files->count; i++)
		if (lockfile_is_at(files->items[i].path))
			return true;
	return false;
}

void verifier_fetch_dependencies(const struct verifier *verifier, const struct result *result)
{
	const struct verify_order *order = &verifier->order;
	const struct network_policy network = order->job->spec->network;
	const bool copies_are_warm = order->copy_setup && order->copy_setup->warm;

	if (!network_allows_downloads(network) || !copies_are_warm ||
	    !changes_a_lockfile(result->files))
		return;

	g_autoptr(Copy) copy = new_copy(order, result->tree, network);
	copy_folder(copy, NULL);
}

static void add_concern_about_imports(const struct verifier *verifier, struct copy *copy,
				      const struct checked_change *change, struct checks *checks)
{
	g_autofree char *package = python_find_unrequired(copy, verifier->order.pool->repo, change);

	if (!package)
		return;

	g_autofree char *text = g_strdup_printf(
		"it imports the Python package %s, which is installed here but is not among the "
		"project's requirements; it may fail in a new environment",
		package);
	checks_add_concern(checks, CONCERN_DOUBT, text);
}

static bool check_group(const struct verifier *verifier, const struct check_group *group,
			const struct checked_change *change, struct checks *checks, GError **err)
{
	const struct verify_order *order = &verifier->order;

	if (!group->count)
		return true;

	g_autoptr(Copy) copy = new_copy(order, change->after, group->network);
	if (!run_commands(copy, text_list(group->commands), order->secrets, checks,
			  verifier->whole_outputs, err))
		return false;
	/* Both groups have the same packages, so the first that has checks is enough. */
	if (group->first == 0)
		add_concern_about_imports(verifier, copy, change, checks);
	return true;
}

/* Once a result has landed, its tree is the next task's tree without the change. */
static void remember(const struct verifier *verifier, const struct check_group *group,
		     const char *tree, const struct checks *checks)
{
	const struct check_run run = run_on(verifier, group, tree);
	g_autofree enum check_ending *endings = g_new(enum check_ending, group->count);

	if (checks_have_concern(checks, CONCERN_DOUBT))
		return;
	for (guint i = 0; i < group->count; i++)
		endings[i] = checks->items[group->first + i].passed ? CHECK_PASSED : CHECK_FAILED;
	check_cache_store(&run, endings);
}

static const enum check_ending *wait_for(const struct verifier *verifier,
					 struct comparison *comparison)
{
	return comparison_wait(comparison, verifier->order.cancel, verifier->patience_ms);
}

static bool refuse_if_stopped(const struct verifier *verifier, GError **err)
{
	if (event_raised(verifier->order.cancel))
		return fail(err, ERR_FAILED, "stopped while verifying");
	return true;
}

static void add_before(const struct verifier *verifier, const struct check_group *group,
		       struct checks *checks)
{
	const enum check_ending *endings = wait_for(verifier, group->before);

	for (guint i = 0; i < group->count; i++)
		checks->items[group->first + i].before = endings[i];
}

struct checks *verifier_check(struct verifier *verifier, const struct checked_change *change,
			      GError **err)
{
	g_autoptr(Checks) checks = checks_new();
	const gint64 start = clock_ticks();

	g_ptr_array_set_size(verifier->whole_outputs, 0);
	if (change->before)
		verifier_start_before(verifier, change->before);
	for (guint i = 0; i < GROUP_COUNT; i++)
		if (!check_group(verifier, &verifier->groups[i], change, checks, err))
			return NULL;
	for (guint i = verifier->groups[GROUP_OF_PROJECT].first; i < checks->count; i++)
		checks->items[i].of_project = true;
	if (!change->before)
		return g_steal_pointer(&checks);

	verifier->patience_ms = PATIENCE_MS + 2 * (clock_ticks() - start);
	for (guint i = 0; i < GROUP_COUNT; i++) {
		const struct check_group *group = &verifier->groups[i];
		if (!may_be_compared(group))
			continue;
		add_before(verifier, group, checks);
		remember(verifier, group, change->after, checks);
	}
	if (!refuse_if_stopped(verifier, err))
		return NULL;
	return g_steal_pointer(&checks);
}

const GPtrArray *verifier_whole_outputs(const struct verifier *verifier)
{
	return verifier->whole_outputs;
}

static void add_test_endings(const struct verifier *verifier, const struct check_group *group,
			     const struct test_changes *tests, struct checks *checks)
{
	struct check *items = checks->items + group->first;
	g_autoptr(Comparison) new_tests = NULL;
	g_autoptr(Comparison) old_tests = NULL;

	if (tests->new_tests_on_old_code)
		new_tests = compare_on(verifier, group, tests->new_tests_on_old_code);
	if (tests->old_tests_on_new_code) {
		struct check_run run = run_on(verifier, group, tests->old_tests_on_new_code);
		run.lacks_new_tests = tests->only_adds_tests;
		old_tests = comparison_start(verifier->order.pool, &run);
	}
	if (new_tests) {
		const enum check_ending *endings = wait_for(verifier, new_tests);
		for (guint i = 0; i < group->count; i++)
			items[i].new_tests = endings[i];
	}
	if (old_tests) {
		const enum check_ending *endings = wait_for(verifier, old_tests);
		for (guint i = 0; i < group->count; i++)
			items[i].old_tests = endings[i];
	}
}

/* A check that fails with and without the change says nothing about the old tests. */
static bool any_old_tests(const struct checks *checks, enum check_ending ending)
{
	for (guint i = 0; i < checks->count; i++)
		if (checks->items[i].old_tests == ending && !check_always_fails(&checks->items[i]))
			return true;
	return false;
}

/* A check that failed before the change does not show that the change broke the old tests. */
static bool breaks_old_tests(const struct checks *checks)
{
	for (guint i = 0; i < checks->count; i++)
		if (checks->items[i].old_tests == CHECK_FAILED &&
		    checks->items[i].before != CHECK_FAILED)
			return true;
	return false;
}

static void add_concern_about_old_tests(struct checks *checks)
{
	if (breaks_old_tests(checks))
		checks_add_concern(checks, CONCERN_OLD_TESTS,
				   "it changes tests or their scripts, and the old ones fail");
	else if (any_old_tests(checks, CHECK_FAILED))
		checks_add_concern(checks, CONCERN_OLD_TESTS,
				   "a check passes only with its changes to the tests");
	else if (any_old_tests(checks, CHECK_NOT_RUN))
		checks_add_concern(
			checks, CONCERN_OLD_TESTS,
			"it changes tests or their scripts, and the old ones could not be run");
}

/*
 * A check may fail without the new tests only because it is meant to run them. That is ruled out
 * if it passed before, or if the new tests alone make it pass on the old code. Any other ending is
 * not recorded, because no old test was changed.
 */
static void add_concern_about_hidden_failure(struct checks *checks)
{
	for (guint i = 0; i < checks->count; i++) {
		struct check *check = &checks->items[i];
		const bool can_do_without =
			check->before == CHECK_PASSED || check->new_tests == CHECK_PASSED;
		if (check->passed && check->old_tests == CHECK_FAILED && can_do_without)
			checks_add_concern(checks, CONCERN_OLD_TESTS,
					   "the old tests fail unless its new tests are there, so "
					   "those may switch them off");
		else
			check->old_tests = CHECK_NOT_RUN;
	}
}

bool verifier_compare_tests(struct verifier *verifier, const struct checked_change *change,
			    struct checks *checks, GError **err)
{
	const struct verify_order *order = &verifier->order;
	g_auto(TestChanges) tests = { 0 };

	if (!change->files || !test_changes_possible(change->files))
		return true;
	g_auto(GStrv) commands = job_check_commands(order->job);
	if (!test_changes_find(&tests, order->pool->repo, change->before, change->after,
			       text_list(commands), err))
		return false;
	if (tests.new_tests_on_old_code || tests.old_tests_on_new_code)
		log_print(order->log, LOG_NOTICE, "comparing its tests with the old ones");
	for (guint i = 0; i < GROUP_COUNT; i++)
		if (may_be_compared(&verifier->groups[i]))
			add_test_endings(verifier, &verifier->groups[i], &tests, checks);
	if (tests.only_adds_tests)
		add_concern_about_hidden_failure(checks);
	else if (tests.old_tests_on_new_code || tests.loses_tests)
		add_concern_about_old_tests(checks);
	return refuse_if_stopped(verifier, err);
}
