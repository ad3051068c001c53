#include "plan/whole/known_checks.h"

#include "base/text.h"
#include "base/text_array.h"

static void add_new_commands(GPtrArray *commands, const char *const *more)
{
	for (; more && *more; more++)
		text_array_add_once(commands, *more);
}

char **known_checks_commands(const GPtrArray *jobs)
{
	GPtrArray *commands = g_ptr_array_new();
	const char *const *of_project = NULL;

	for (guint i = 0; i < jobs->len; i++) {
		const struct job *job = jobs->pdata[i];
		if (!job->spec->writes)
			continue;
		g_auto(GStrv) own = json_texts(job->spec->verify);
		add_new_commands(commands, text_list(own));
		of_project = job->project_checks;
	}
	add_new_commands(commands, of_project);
	g_ptr_array_add(commands, NULL);
	return (char **)g_ptr_array_free(commands, FALSE);
}

static bool has_checks_on(const struct result *result, const char *tree)
{
	return result && result->checks && text_is(result->verified, tree);
}

/* Each `const struct checks *` that ran on the tree. */
static GPtrArray *checks_on(const struct run *run, const char *tree)
{
	GPtrArray *found = g_ptr_array_new();

	if (has_checks_on(run->final_checks, tree))
		g_ptr_array_add(found, run->final_checks->checks);
	for (guint i = 0; i < run->tasks; i++) {
		const struct job *job = run_job(run, i);
		if (job->spec->writes && has_checks_on(job->result, tree))
			g_ptr_array_add(found, job->result->checks);
	}
	return found;
}

const struct check *known_check(const struct run *run, const char *tree, const char *command)
{
	g_autoptr(GPtrArray) sources = checks_on(run, tree);
	const struct check *passed = NULL;

	for (guint source = 0; source < sources->len; source++) {
		const struct checks *checks = sources->pdata[source];
		for (guint i = 0; i < checks->count; i++) {
			const struct check *check = &checks->items[i];
			if (!text_is(check->command, command))
				continue;
			if (!check->passed)
				return check;
			passed = check;
		}
	}
	return passed;
}

bool known_checks_include(const struct run *run, const char *tree, const char *const *commands)
{
	for (; commands && *commands; commands++)
		if (!known_check(run, tree, *commands))
			return false;
	return true;
}

const struct check *known_checks_failed(const struct run *run, const GPtrArray *jobs,
					const char *tree)
{
	g_auto(GStrv) commands = known_checks_commands(jobs);

	for (char **command = commands; *command; command++) {
		const struct check *check = known_check(run, tree, *command);
		if (check && !check->passed)
			return check;
	}
	return NULL;
}

const char *known_checks_doubt(const struct run *run, const char *tree)
{
	g_autoptr(GPtrArray) sources = checks_on(run, tree);

	for (guint source = 0; source < sources->len; source++) {
		const struct checks *checks = sources->pdata[source];
		for (guint i = 0; i < checks->concern_count; i++)
			if (checks->concerns[i].cause == CONCERN_DOUBT)
				return checks->concerns[i].text;
	}
	return NULL;
}

struct check check_copy_verdict(const struct check *check)
{
	return (struct check){ .command = g_strdup(check->command),
			       .outcome = g_strdup(check->outcome),
			       .output = g_strdup(check->output),
			       .passed = check->passed,
			       .boundary = g_strdup(check->boundary) };
}

bool job_may_be_checked_unasked(const struct job *job)
{
	return !spec_has_network(job->spec) && !job->edited_by_person && !job->stopped_by_person;
}
