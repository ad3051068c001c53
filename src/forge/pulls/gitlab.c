/* How merge requests, their pipelines and their discussions are read on GitLab. */
#include "forge/pulls/api.h"

#include "base/text.h"

#define PER_PAGE "per_page=" G_STRINGIFY(FORGE_PAGE_SIZE)
#define REQUEST "/merge_requests/%" G_GINT64_FORMAT
#define REQUEST_REFS "refs/merge-requests/"
#define DEVELOPER_LEVEL 30 /* the least that may push */

static char *branch_query(const char *repo, const char *branch)
{
	g_autofree char *escaped = g_uri_escape_string(branch, NULL, FALSE);

	(void)repo;
	return g_strconcat("state=all&source_branch=", escaped, NULL);
}

/* A request is "locked" for the moment in which it is being merged, and counts as open. */
static struct remote_pull read_pull(const cJSON *json)
{
	struct remote_pull pull = {
		.number = json_int(json, "iid", 0),
		.state = PULL_OPEN,
		.url = json_string(json, "web_url"),
		.branch = json_string(json, "source_branch"),
		.head = json_string(json, "sha"),
		.updated = json_string(json, "updated_at"),
		.conflicts = json_bool(json, "has_conflicts", false),
		.changes_requested =
			text_is(json_string(json, "detailed_merge_status"), "requested_changes"),
		.from_fork = json_int(json, "source_project_id", 0) !=
			     json_int(json, "target_project_id", 0),
	};

	/* A fast-forward makes no commit of its own. */
	pull.merged_as = text_or(json_string(json, "merge_commit_sha"),
				 text_or(json_string(json, "squash_commit_sha"), pull.head));
	if (text_is(json_string(json, "state"), "merged"))
		pull.state = PULL_MERGED;
	else if (text_is(json_string(json, "state"), "closed"))
		pull.state = PULL_CLOSED;
	return pull;
}

/* A pipeline for merged results runs on a commit that GitLab made, and only its ref tells whose. */
static struct remote_run read_run(const cJSON *json)
{
	const char *ref = text_or(json_string(json, "ref"), "");
	struct remote_run run = { .head = json_string(json, "sha") };

	if (g_str_has_prefix(ref, REQUEST_REFS) && !g_str_has_suffix(ref, "/head"))
		run.number = g_ascii_strtoll(ref + strlen(REQUEST_REFS), NULL, 10);
	return run;
}

static enum ci_state state_of_pipeline(const cJSON *pipeline)
{
	const char *status = json_string(pipeline, "status");

	if (text_is(status, "success"))
		return CI_PASSED;
	if (text_is(status, "failed"))
		return CI_FAILED;
	if (text_is(status, "skipped"))
		return CI_NONE;
	if (text_is(status, "canceled") || text_is(status, "manual"))
		return CI_HALTED;
	return CI_RUNNING;
}

static bool has_failed(const cJSON *job)
{
	return text_is(json_string(job, "status"), "failed") &&
	       !json_bool(job, "allow_failure", false);
}

static cJSON *list_of_pipeline(struct forge_client *client, const cJSON *pipeline, const char *list,
			       GError **err)
{
	g_autofree char *url = pull_api_url(client, "/pipelines/%" G_GINT64_FORMAT "/%s?" PER_PAGE,
					    json_int(pipeline, "id", 0), list);

	return pull_api_list(client, url, NULL, NULL, err);
}

static bool read_failed_jobs(struct forge_client *client, const cJSON *pipeline,
			     struct pull_news *news, GError **err)
{
	g_autoptr(cJSON) jobs = list_of_pipeline(client, pipeline, "jobs", err);

	if (!jobs)
		return false;
	for (const cJSON *json = jobs->child; json; json = json->next) {
		if (!has_failed(json))
			continue;
		const struct failed_job job = {
			.key = pull_news_key("job", json),
			.name = g_strdup(text_or(json_string(json, "name"), "unnamed")),
			.summary = g_strdup(text_or(json_string(json, "failure_reason"), "")),
			.log_url = pull_api_url(client, "/jobs/%" G_GINT64_FORMAT "/trace",
						json_int(json, "id", 0)),
		};
		pull_news_add_failure(news, job);
	}
	return true;
}

/* A bridge is the job that starts another pipeline. Those of other projects are not ours to read.
 */
static bool read_child_pipelines(struct forge_client *client, const cJSON *pipeline,
				 struct pull_news *news, GError **err)
{
	g_autoptr(cJSON) bridges = list_of_pipeline(client, pipeline, "bridges", err);

	if (!bridges)
		return false;
	for (const cJSON *bridge = bridges->child; bridge; bridge = bridge->next) {
		const cJSON *child = json_get(bridge, "downstream_pipeline");
		if (!child || !has_failed(bridge) ||
		    json_int(child, "project_id", 0) != json_int(pipeline, "project_id", 0))
			continue;
		if (!read_failed_jobs(client, child, news, err))
			return false;
	}
	return true;
}

/* The list has the newest first. */
static const cJSON *find_pipeline(const cJSON *pipelines, const struct remote_pull *pull)
{
	for (const cJSON *pipeline = pipelines->child; pipeline; pipeline = pipeline->next) {
		const struct remote_run run = read_run(pipeline);
		if (text_is(run.head, pull->head) || run.number == pull->number)
			return pipeline;
	}
	return NULL;
}

static bool read_ci(struct forge_client *client, const struct remote_pull *pull,
		    struct pull_news *news, GError **err)
{
	g_autofree char *url = pull_api_url(client, REQUEST "/pipelines?" PER_PAGE, pull->number);
	g_autoptr(cJSON) pipelines = pull_api_list(client, url, NULL, news->ci_etags, err);

	if (!pipelines)
		return false;
	const cJSON *pipeline = find_pipeline(pipelines, pull);
	if (!pipeline)
		return true;
	pull_news_add_state(news, state_of_pipeline(pipeline));
	if (news->ci == CI_PASSED)
		return true;
	if (!read_failed_jobs(client, pipeline, news, err))
		return false;
	if (news->ci == CI_FAILED && !news->failed_jobs->len)
		return read_child_pipelines(client, pipeline, news, err);
	return true;
}

static void add_note(struct pull_news *news, const cJSON *note)
{
	const cJSON *author = json_get(note, "author");
	const cJSON *position = json_get(note, "position");

	if (json_bool(note, "system", false) || json_bool(note, "resolved", false) ||
	    !json_int(author, "id", 0))
		return;
	const struct pull_comment comment = {
		.key = pull_news_key("note", note),
		.author = g_strdup(text_or(json_string(author, "username"), "somebody")),
		.user = g_strdup_printf("%" G_GINT64_FORMAT, json_int(author, "id", 0)),
		.text = g_strdup(text_or(json_string(note, "body"), "")),
		.path = g_strdup(json_string(position, "new_path")),
		.line = json_int(position, "new_line", 0),
		.verdict = PULL_COMMENTED,
	};
	pull_news_add_comment(news, comment);
}

static bool read_comments(struct forge_client *client, const struct remote_pull *pull,
			  struct pull_news *news, GError **err)
{
	g_autofree char *url = pull_api_url(client, REQUEST "/discussions?" PER_PAGE, pull->number);
	g_autofree char *approvals_url = pull_api_url(client, REQUEST "/approvals", pull->number);
	g_autoptr(cJSON) discussions = pull_api_list(client, url, NULL, NULL, err);
	const cJSON *note;

	if (!discussions)
		return false;
	for (const cJSON *thread = discussions->child; thread; thread = thread->next)
		cJSON_ArrayForEach(note, json_get(thread, "notes"))
			add_note(news, note);

	g_autoptr(cJSON) approvals = forge_client_call(client, "GET", approvals_url, NULL, err);
	news->approved = cJSON_GetArraySize(json_get(approvals, "approved_by")) > 0;
	return approvals != NULL;
}

static bool may_write(struct forge_client *client, const char *user, bool *may, GError **err)
{
	g_autofree char *url = pull_api_url(client, "/members/all/%s", user);
	g_autoptr(cJSON) member = forge_client_call(client, "GET", url, NULL, err);

	*may = json_int(member, "access_level", 0) >= DEVELOPER_LEVEL;
	return member != NULL;
}

const struct pull_api gitlab_pull_api = {
	.sigil = "!",
	.pulls = "/merge_requests",
	.newest = "state=all&order_by=updated_at&sort=desc",
	.runs = "/pipelines?order_by=updated_at&sort=desc&" PER_PAGE,
	.head_name = "source_branch",
	.base_name = "target_branch",
	.edit_method = "PUT",
	.branch_query = branch_query,
	.read = read_pull,
	.read_run = read_run,
	.read_ci = read_ci,
	.read_comments = read_comments,
	.may_write = may_write,
};
