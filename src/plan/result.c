#include "plan/result.h"

#include "base/text.h"
#include "plan/report.h"
#include "plan/scope.h"

#define MAX_LISTED 300 /* bytes */
#define REV_LENGTH 16

const cJSON *result_checks(const struct job *job)
{
	const cJSON *checks = json_get(job->result, "checks"), *command;
	const cJSON *check = checks ? checks->child : NULL;

	cJSON_ArrayForEach(command, job->spec->verify) {
		if (!check || !text_is(json_string(check, "command"), command->valuestring))
			return NULL;
		check = check->next;
	}
	return check ? NULL : checks;
}

char *result_outside(const struct job *job)
{
	g_autoptr(GString) paths = g_string_new(NULL);
	const cJSON *file;

	cJSON_ArrayForEach(file, json_get(job->result, "files")) {
		const char *path = text_or(json_string(file, "path"), "?");
		if (paths->len <= MAX_LISTED && !scope_covers(job->spec->scopes, path))
			g_string_append_printf(paths, "%s%s", paths->len ? ", " : "", path);
	}
	return paths->len ? text_cut(paths->str, MAX_LISTED) : NULL;
}

char *result_reason(const struct job *job)
{
	g_autofree char *outside = result_outside(job);
	const cJSON *report = json_get(job->result, "report");

	return outside ? g_strconcat("changed files outside its scopes: ", outside, NULL)
		       : report_judge(job->spec, report, result_checks(job), ACCEPT_ALL).reason;
}

char *result_rev(const struct run *run, const struct job *job, const struct record_list *result)
{
	int round = 0;

	if (!result)
		return NULL;
	for (const struct record_list *entry = result; entry; entry = entry->earlier)
		round++;

	g_autofree char *content =
		g_strdup_printf("%s %s %d %s %s", run->name, job->id, round,
				text_or(json_string(result->record, "base"), ""),
				text_or(json_string(result->record, "tree"), ""));
	g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, content, -1);
	return g_strndup(hash, REV_LENGTH);
}
