#include "review/final_checks.h"

#include "base/text.h"
#include "plan/whole/check_job.h"
#include "plan/whole/known_checks.h"
#include "review/job_resources.h"
#include "review/verify.h"

bool final_checks_cover(const struct run *run, const GPtrArray *jobs, const char *tree)
{
	g_auto(GStrv) commands = known_checks_commands(jobs);

	return known_checks_include(run, tree, text_list(commands));
}

bool final_checks_allow(const struct run *run, const GPtrArray *jobs, const char *tree,
			GError **err)
{
	const struct check *failed = known_checks_failed(run, jobs, tree);

	if (failed)
		return fail(err, ERR_FAILED,
			    "verify failed on the final tree (%s: %s); reject the task that is at "
			    "fault, or accept with --force",
			    failed->command, failed->outcome);
	if (!final_checks_cover(run, jobs, tree))
		return fail(err, ERR_FAILED, "the checks have not run on the final tree");
	return true;
}

/* One pass over the missing checks. */
struct checking {
	const struct final_checks_order *order;
	const struct run *run;
	struct checks *checks; /* those of the run's last record on this tree, and the new ones */
};

static bool has_just_run(const struct checking *checking, const char *command)
{
	for (guint i = 0; i < checking->checks->count; i++)
		if (text_is(checking->checks->items[i].command, command))
			return true;
	return false;
}

static bool is_missing_any(const struct checking *checking, const char *const *commands)
{
	for (; commands && *commands; commands++)
		if (!has_just_run(checking, *commands) &&
		    !known_check(checking->run, checking->order->tree, *commands))
			return true;
	return false;
}

/* A command may need what the one before it has built, so a list always runs whole, in one copy. */
static bool check_list(struct checking *checking, const char *const *commands,
		       struct network_policy network, struct network_policy install_network,
		       GError **err)
{
	const struct final_checks_order *order = checking->order;

	if (!is_missing_any(checking, commands))
		return true;

	const struct copy_order copy_order = { .use = COPY_TO_CHECK,
					       .tree = order->tree,
					       .copy_setup = &checking->run->approval->copy_setup,
					       .log = order->log,
					       .cancel = order->cancel,
					       .network = network,
					       .install_network = install_network };
	g_autoptr(Copy) copy = copy_new(order->pool, &copy_order);
	return verify_commands(copy, commands, order->secrets, checking->checks, err);
}

static bool check_writer(struct checking *checking, const struct job *job, GError **err)
{
	const struct network_policy network = job->spec->network;
	g_auto(GStrv) own = json_texts(job->spec->verify);

	if (!job->spec->writes)
		return true;
	if (checking->order->unasked && !job_may_be_checked_unasked(job))
		return true;
	if (!check_list(checking, text_list(own), network, network, err))
		return false;
	return check_list(checking, job->project_checks, network_only_services(network), network,
			  err);
}

/* A record replaces the one before it, so it repeats what that knew of the same tree. */
static struct checks *copy_earlier_checks(const struct run *run, const char *tree)
{
	const struct result *earlier = run->final_checks;
	struct checks *checks = checks_new();

	if (!earlier || !earlier->checks || !text_is(earlier->verified, tree))
		return checks;
	for (guint i = 0; i < earlier->checks->count; i++)
		checks_add(checks, check_copy_verdict(&earlier->checks->items[i]));
	for (guint i = 0; i < earlier->checks->concern_count; i++)
		checks_add_concern(checks, earlier->checks->concerns[i].cause,
				   earlier->checks->concerns[i].text);
	return checks;
}

bool final_checks_complete(struct open_plan *open_plan, const struct final_checks_order *order,
			   GError **err)
{
	g_autoptr(Checks) checks = copy_earlier_checks(open_plan->run, order->tree);
	const guint earlier_count = checks->count;
	struct checking checking = { order, open_plan->run, checks };

	for (guint i = 0; i < order->jobs->len; i++)
		if (!check_writer(&checking, order->jobs->pdata[i], err))
			return false;
	if (checks->count == earlier_count)
		return true;

	g_autofree char *tree = g_strdup(order->tree);
	const struct result result = { .checks = checks, .verified = tree };
	const struct record record = { RECORD_CHECKED, .checked = &result };
	return journal_append(open_plan->journal, &record, FILE_CACHED, err);
}

static bool any_has_doubt(const GPtrArray *jobs)
{
	for (guint i = 0; i < jobs->len; i++)
		if (checks_have_concern(result_checks(jobs->pdata[i]), CONCERN_DOUBT))
			return true;
	return false;
}

bool final_checks_run(struct open_plan *open_plan, const GPtrArray *jobs, const char *tree,
		      const struct event *cancel, GError **err)
{
	const bool doubt_was_shown =
		any_has_doubt(jobs) || known_checks_doubt(open_plan->run, tree) != NULL;
	g_autofree char *id = check_job_id(open_plan->run);
	g_auto(JobResources) resources = { 0 };

	if (!job_resources_open(&resources, open_plan, id, err))
		return false;
	log_print(resources.log, LOG_NOTICE, "verifying the tree that would land");

	const struct final_checks_order order = { jobs,		  tree,
						  resources.pool, resources.log,
						  cancel,	  text_list(resources.secrets) };
	if (!final_checks_complete(open_plan, &order, err))
		return false;

	const char *doubt = known_checks_doubt(open_plan->run, tree);
	if (doubt && !doubt_was_shown)
		return fail(err, ERR_CONFLICT,
			    "it was checked again and needs a person's look, because %s", doubt);
	return true;
}
