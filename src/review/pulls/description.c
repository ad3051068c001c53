#include "review/pulls/description.h"

#include "base/mask.h"
#include "base/text.h"
#include "forge/pulls/code_block.h"
#include "plan/whole/known_checks.h"

#define MAX_BODY 60000 /* bytes; GitHub takes 65,536 characters */
#define MAX_BLOCK 8000 /* bytes */

/* The tasks whose accepted work is in the request. */
static GPtrArray *jobs_of(const struct run *run, const struct pull *pull)
{
	GPtrArray *jobs = g_ptr_array_new();

	for (char **id = pull->tasks; *id; id++) {
		struct job *job = run_find(run, *id);
		if (job && job_pull(job) && text_is(job_pull(job)->branch, pull->branch))
			g_ptr_array_add(jobs, job);
	}
	return jobs;
}

char *pull_title(const struct run *run, const struct pull *pull)
{
	g_autoptr(GPtrArray) jobs = jobs_of(run, pull);
	const char *title = text_or(run->plan->summary, run->id);

	if (jobs->len == 1) {
		const struct job *job = jobs->pdata[0];
		title = job->spec->title;
	}
	return text_clean(title, TEXT_LINE);
}

static void append_block(GString *out, const char *heading, const char *text,
			 const char *const *secrets)
{
	if (text_empty(text))
		return;

	g_autofree char *masked = mask_copy_for_person(secrets, text);
	g_autofree char *redacted = placeholders_redacted(masked);
	g_autofree char *cut = text_cut(g_strchomp(redacted), MAX_BLOCK);

	g_string_append_printf(out, "**%s**\n\n", heading);
	code_block_append(out, cut);
	g_string_append_c(out, '\n');
}

static char *describe_criteria(const struct job *job)
{
	GString *text = g_string_new(NULL);
	const cJSON *criterion;

	cJSON_ArrayForEach(criterion, job->spec->criteria)
		g_string_append_printf(text, "- %s\n", text_or(criterion->valuestring, ""));
	return g_string_free(text, FALSE);
}

static const char *outcome_of(const struct check *check)
{
	if (!check)
		return "not run on this commit";
	if (check_always_fails(check))
		return "FAILED, also without the change";
	return check->passed ? "passed" : "FAILED";
}

/* A check counts only if it ran on the files that landed. Its output stays on this machine. */
static char *describe_checks(const struct run *run, const struct job *job)
{
	const struct landing *landing = job->accepted_results->landing;
	g_auto(GStrv) commands = job_check_commands(job);
	GString *text = g_string_new(*commands ? NULL : "It has no checks.");

	for (char **command = commands; *command; command++) {
		const struct check *check =
			landing ? known_check(run, landing->to, *command) : NULL;
		g_string_append_printf(text, "%s: %s\n", outcome_of(check), *command);
	}
	return g_string_free(text, FALSE);
}

/* Later rounds leave the body as it is, so its checks must not seem to be about those. */
static char *checks_heading(const struct job *job)
{
	const struct landing *landing = job->accepted_results->landing;

	if (!landing || !landing->commit)
		return g_strdup("Checks that " PACKAGE_NAME " ran");
	return g_strdup_printf("Checks that " PACKAGE_NAME " ran on commit %.12s", landing->commit);
}

static char *describe_task(const struct run *run, const struct job *job, const char *const *secrets)
{
	const struct task_spec *spec = job->spec;
	const char *work =
		text_or(spec->prompt, text_or(json_string(spec->json, "notes"), spec->run));
	g_autofree char *task = g_strjoin("\n\n", spec->title, work, NULL);
	g_autofree char *criteria = describe_criteria(job);
	g_autofree char *checks = describe_checks(run, job);
	g_autofree char *heading = checks_heading(job);
	GString *out = g_string_new(NULL);

	append_block(out, "Task", task, secrets);
	append_block(out, "Criteria", criteria, secrets);
	append_block(out, heading, checks, secrets);
	return g_string_free(out, FALSE);
}

char *pull_body(const struct run *run, const struct pull *pull, const char *const *secrets)
{
	g_autoptr(GPtrArray) jobs = jobs_of(run, pull);
	g_autofree char *title = pull_title(run, pull);
	GString *body = g_string_new(NULL);

	append_block(body, "Goal", text_or(run->plan->goal, text_or(run->plan->summary, title)),
		     secrets);
	for (guint i = 0; i < jobs->len; i++) {
		g_autofree char *task = describe_task(run, jobs->pdata[i], secrets);
		if (body->len + strlen(task) > MAX_BODY) {
			g_string_append_printf(body, "There is no room for %u more tasks.\n",
					       jobs->len - i);
			break;
		}
		g_string_append(body, task);
	}
	return g_string_free(body, FALSE);
}
