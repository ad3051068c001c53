#include "plan/result.h"

#include "base/text.h"
#include "plan/scope.h"
#include "plan/verdict.h"

#define MAX_LISTED 300 /* bytes */
#define REV_LENGTH 16

void result_clear(struct result *result)
{
	report_free(result->report);
	g_free(result->boundary);
	g_free(result->base);
	g_free(result->tree);
	file_changes_free(result->files);
	g_strfreev(result->ignored);
	checks_free(result->checks);
	g_free(result->verified);
	uncommitted_clear(&result->uncommitted);
	g_free(result->plan_rev);
	*result = (struct result){ 0 };
}

const struct report *job_report(const struct job *job)
{
	return job->result ? job->result->report : NULL;
}

const char *job_result_tree(const struct job *job)
{
	return job->result ? job->result->tree : NULL;
}

gint64 job_result_time(const struct job *job)
{
	return job->result ? job->result->at : 0;
}

struct result result_borrow(const struct job *job)
{
	if (!job->result)
		return (struct result){ 0 };
	return *job->result;
}

const char *planner_question(const struct job *job)
{
	if (!job || job->kind != JOB_PLANNER || job->state != STATE_BLOCKED || job->resumes)
		return NULL;

	const struct report *report = job_report(job);
	if (!report || report->status != REPORT_BLOCKED)
		return NULL;
	return report->summary;
}

const char *planner_answer(const struct job *job)
{
	if (!job || job->kind != JOB_PLANNER || job->state != STATE_PASSED)
		return NULL;
	if (!job_report(job) || job->result->plan_rev)
		return NULL;
	return job_report(job)->summary;
}

char **job_project_commands(const struct job *job)
{
	g_autoptr(GStrvBuilder) commands = g_strv_builder_new();
	g_auto(GStrv) own = json_texts(job->spec->verify);

	for (const char *const *command = job->project_checks; command && *command; command++)
		if (!g_strv_contains(text_list(own), *command))
			g_strv_builder_add(commands, *command);
	return g_strv_builder_end(commands);
}

char **job_check_commands(const struct job *job)
{
	g_autoptr(GStrvBuilder) commands = g_strv_builder_new();
	g_auto(GStrv) own = json_texts(job->spec->verify);
	g_auto(GStrv) of_project = job_project_commands(job);

	g_strv_builder_addv(commands, (const char **)own);
	g_strv_builder_addv(commands, (const char **)of_project);
	return g_strv_builder_end(commands);
}

bool job_has_checks(const struct job *job)
{
	return job->spec->verify || (job->project_checks && *job->project_checks);
}

const struct checks *result_checks(const struct job *job)
{
	if (!job->result || !job->result->checks)
		return NULL;

	const struct checks *checks = job->result->checks;
	g_auto(GStrv) commands = job_check_commands(job);
	if (checks->count != g_strv_length(commands))
		return NULL;
	for (guint i = 0; i < checks->count; i++)
		if (!text_is(checks->items[i].command, commands[i]))
			return NULL;
	return checks;
}

char *changes_outside(const struct task_spec *spec, const struct file_changes *files)
{
	if (!files)
		return NULL;

	g_autoptr(GString) paths = g_string_new(NULL);
	for (guint i = 0; i < files->count && paths->len <= MAX_LISTED; i++) {
		if (scope_covers(spec->scopes, files->items[i].path))
			continue;
		if (paths->len)
			g_string_append(paths, ", ");
		g_string_append(paths, files->items[i].path);
	}
	if (!paths->len)
		return NULL;
	return text_cut(paths->str, MAX_LISTED);
}

char *result_outside(const struct job *job)
{
	if (!job->result)
		return NULL;
	return changes_outside(job->spec, job->result->files);
}

char *result_reason(const struct job *job)
{
	g_autofree char *outside = result_outside(job);

	if (outside)
		return g_strconcat("changed files outside its scopes: ", outside, NULL);
	return report_judge(job->spec, job_report(job), result_checks(job), ACCEPT_ALL).reason;
}

char *result_rev(const struct run *run, const struct job *job, const struct result_list *entry)
{
	int round = 0;

	if (!entry)
		return NULL;
	for (const struct result_list *counted = entry; counted; counted = counted->earlier)
		round++;

	g_autofree char *content =
		g_strdup_printf("%s %s %d %s %s", run->name, job->spec->id, round,
				text_or(entry->result->base, ""), text_or(entry->result->tree, ""));
	g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, content, -1);
	return g_strndup(hash, REV_LENGTH);
}
