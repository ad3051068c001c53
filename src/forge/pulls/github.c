/* How pull requests, their checks and their reviews are read on GitHub. */
#include "forge/pulls/api.h"

#include "base/text.h"

#define PER_PAGE "per_page=" G_STRINGIFY(FORGE_PAGE_SIZE)

static char *branch_query(const char *repo, const char *branch)
{
	g_autofree char *escaped = g_uri_escape_string(branch, NULL, FALSE);

	return g_strdup_printf("state=all&head=%.*s:%s", (int)strcspn(repo, "/"), repo, escaped);
}

static gint64 repository_id(const cJSON *json, const char *side)
{
	return json_int(json_get(json_get(json, side), "repo"), "id", 0);
}

static struct remote_pull read_pull(const cJSON *json)
{
	struct remote_pull pull = {
		.number = json_int(json, "number", 0),
		.state = PULL_OPEN,
		.url = json_string(json, "html_url"),
		.branch = json_string(json_get(json, "head"), "ref"),
		.head = json_string(json_get(json, "head"), "sha"),
		.merged_as = json_string(json, "merge_commit_sha"),
		.updated = json_string(json, "updated_at"),
		.conflicts = !json_bool(json, "mergeable", true),
		.from_fork = repository_id(json, "head") != repository_id(json, "base"),
	};

	if (json_bool(json, "merged", false) || json_string(json, "merged_at"))
		pull.state = PULL_MERGED;
	else if (text_is(json_string(json, "state"), "closed"))
		pull.state = PULL_CLOSED;
	return pull;
}

static struct remote_run read_run(const cJSON *json)
{
	return (struct remote_run){ .head = json_string(json, "head_sha") };
}

/* Check runs, workflow runs and their jobs all have these two members. */
static enum ci_state state_of_check(const cJSON *check)
{
	static const char *const passes[] = { "success", "neutral", "skipped", NULL };
	static const char *const failures[] = { "failure", "timed_out", NULL };
	const char *conclusion = text_or(json_string(check, "conclusion"), "");

	if (!text_is(json_string(check, "status"), "completed"))
		return CI_RUNNING;
	if (text_index(conclusion, passes) >= 0)
		return CI_PASSED;
	if (text_index(conclusion, failures) >= 0)
		return CI_FAILED;
	return CI_HALTED;
}

/* The check run of an Actions job has the job's id. Other apps have no log, and may give a text. */
static void add_checks(const struct forge_client *client, const cJSON *checks,
		       struct pull_news *news)
{
	const cJSON *check;

	cJSON_ArrayForEach(check, checks) {
		pull_news_add_state(news, state_of_check(check));
		if (state_of_check(check) != CI_FAILED)
			continue;
		const cJSON *output = json_get(check, "output");
		const char *app = json_string(json_get(check, "app"), "slug");
		struct failed_job job = {
			.key = pull_news_key("job", check),
			.name = g_strdup(text_or(json_string(check, "name"), "unnamed")),
			.summary = g_strjoin("\n", text_or(json_string(output, "title"), ""),
					     text_or(json_string(output, "summary"), ""),
					     text_or(json_string(output, "text"), ""), NULL),
		};
		if (!app || text_is(app, "github-actions"))
			job.log_url =
				pull_api_url(client, "/actions/jobs/%" G_GINT64_FORMAT "/logs",
					     json_int(check, "id", 0));
		pull_news_add_failure(news, job);
	}
}

static bool read_actions_jobs(struct forge_client *client, const char *head, struct pull_news *news,
			      GError **err)
{
	g_autofree char *url = pull_api_url(client, "/actions/runs?head_sha=%s&" PER_PAGE, head);
	g_autoptr(cJSON) runs = pull_api_list(client, url, "workflow_runs", news->ci_etags, err);
	const cJSON *run;

	if (!runs)
		return false;
	cJSON_ArrayForEach(run, runs) {
		g_autofree char *jobs_url =
			pull_api_url(client, "/actions/runs/%" G_GINT64_FORMAT "/jobs?" PER_PAGE,
				     json_int(run, "id", 0));
		g_autoptr(cJSON) jobs = pull_api_list(client, jobs_url, "jobs", NULL, err);
		if (!jobs)
			return false;
		pull_news_add_state(news, state_of_check(run));
		add_checks(client, jobs, news);
	}
	return true;
}

static bool lacks_permission(const struct forge_client *client)
{
	return client->status == 403 && !client->halted;
}

/* Fine-grained tokens may not read check runs, but they may read the jobs of Actions. */
static bool read_checks(struct forge_client *client, const char *head, struct pull_news *news,
			GError **err)
{
	g_autofree char *url =
		pull_api_url(client, "/commits/%s/check-runs?filter=latest&" PER_PAGE, head);
	g_autoptr(cJSON) checks = pull_api_list(client, url, "check_runs", news->ci_etags, err);

	if (checks) {
		add_checks(client, checks, news);
		return true;
	}
	if (!lacks_permission(client))
		return false;
	g_clear_error(err);
	return read_actions_jobs(client, head, news, err);
}

/* The combined state is "pending" also where there are none, so each status is looked at. */
static bool read_statuses(struct forge_client *client, const char *head, struct pull_news *news,
			  GError **err)
{
	g_autofree char *url = pull_api_url(client, "/commits/%s/status?" PER_PAGE, head);
	g_autoptr(cJSON) statuses = pull_api_list(client, url, "statuses", news->ci_etags, err);
	const cJSON *status;

	if (!statuses)
		return false;
	cJSON_ArrayForEach(status, statuses) {
		const char *state = json_string(status, "state");
		if (text_is(state, "success") || text_is(state, "pending")) {
			pull_news_add_state(news,
					    text_is(state, "success") ? CI_PASSED : CI_RUNNING);
			continue;
		}
		const struct failed_job job = {
			.key = pull_news_key("status", status),
			.name = g_strdup(text_or(json_string(status, "context"), "unnamed")),
			.summary = g_strdup(text_or(json_string(status, "description"), "")),
		};
		pull_news_add_failure(news, job);
	}
	return true;
}

static bool read_ci(struct forge_client *client, const struct remote_pull *pull,
		    struct pull_news *news, GError **err)
{
	return read_checks(client, pull->head, news, err) &&
	       read_statuses(client, pull->head, news, err);
}

/* Only reviews have a state. */
static enum pull_review verdict_of(const cJSON *comment)
{
	const char *state = json_string(comment, "state");

	if (text_is(state, "APPROVED"))
		return PULL_APPROVED;
	if (text_is(state, "CHANGES_REQUESTED"))
		return PULL_CHANGES_REQUESTED;
	if (text_is(state, "DISMISSED"))
		return PULL_UNREVIEWED;
	return PULL_COMMENTED;
}

static void add_comment(struct pull_news *news, const char *kind, const cJSON *json)
{
	const char *login = json_string(json_get(json, "user"), "login");
	const char *association = json_string(json, "author_association");

	/* A pending review is its author's draft. */
	if (!login || text_is(json_string(json, "state"), "PENDING"))
		return;
	const struct pull_comment comment = {
		.key = pull_news_key(kind, json),
		.author = g_strdup(login),
		.user = g_strdup(login),
		.text = g_strdup(text_or(json_string(json, "body"), "")),
		.path = g_strdup(json_string(json, "path")),
		.line = json_int(json, "line", json_int(json, "original_line", 0)),
		.by_owner = text_is(association, "OWNER"),
		.by_collaborator = text_is(association, "COLLABORATOR"),
		.verdict = verdict_of(json),
	};
	pull_news_add_comment(news, comment);
}

static bool read_comments(struct forge_client *client, const struct remote_pull *pull,
			  struct pull_news *news, GError **err)
{
	static const struct {
		const char *kind, *parent, *list;
	} sources[] = {
		{ "review", "pulls", "reviews" },
		{ "line", "pulls", "comments" },
		{ "talk", "issues", "comments" },
	};

	for (size_t i = 0; i < COUNT(sources); i++) {
		g_autofree char *url =
			pull_api_url(client, "/%s/%" G_GINT64_FORMAT "/%s?" PER_PAGE,
				     sources[i].parent, pull->number, sources[i].list);
		g_autoptr(cJSON) comments = pull_api_list(client, url, NULL, NULL, err);
		if (!comments)
			return false;
		for (const cJSON *comment = comments->child; comment; comment = comment->next)
			add_comment(news, sources[i].kind, comment);
	}
	return true;
}

/* The role "maintain" is given as "write" here, and "triage" as "read". */
static bool may_write(struct forge_client *client, const char *user, bool *may, GError **err)
{
	g_autofree char *escaped = g_uri_escape_string(user, NULL, FALSE);
	g_autofree char *url = pull_api_url(client, "/collaborators/%s/permission", escaped);
	g_autoptr(cJSON) json = forge_client_call(client, "GET", url, NULL, err);
	const char *permission = json_string(json, "permission");

	*may = text_is(permission, "write") || text_is(permission, "admin");
	return json != NULL;
}

/* An app has the same login here as some user may have, so only users are named. */
#define REVIEWS(count)                                                                             \
	"reviews(last: " #count ") "                                                               \
	"{ nodes { authorCanPushToRepository author { ... on User { login } } } }"

static void add_reviewers_who_may_push(const cJSON *request, cJSON *access)
{
	const cJSON *review;

	cJSON_ArrayForEach(review, json_get(json_get(request, "reviews"), "nodes")) {
		const char *login = json_string(json_get(review, "author"), "login");
		if (login && json_bool(review, "authorCanPushToRepository", false))
			json_set_bool(access, login, true);
	}
}

/*
 * Each review says whether its author may push, and a comment on a line is part of a review. An
 * organization's members and collaborators may have read access only, but a person's may all write.
 */
static bool find_writers(struct forge_client *client, gint64 number, const GArray *comments,
			 cJSON *access, GError **err)
{
	static const char fields[] = "isInOrganization pullRequest(number: $number) { " REVIEWS(
		100) " } "
		     "pullRequests(first: 50, orderBy: { field: UPDATED_AT, direction: DESC }) "
		     "{ nodes { " REVIEWS(20) " } }";
	g_autoptr(cJSON) repository = forge_client_query(client, number, fields, err);
	const bool is_personal = !json_bool(repository, "isInOrganization", true);
	const cJSON *other;

	/* A token that may not ask this must not keep the request from being read. */
	if (!repository && (client->halted || client->status == 0 || client->status >= 500))
		return false;
	g_clear_error(err);
	add_reviewers_who_may_push(json_get(repository, "pullRequest"), access);
	cJSON_ArrayForEach(other, json_get(json_get(repository, "pullRequests"), "nodes"))
		add_reviewers_who_may_push(other, access);
	for (guint i = 0; i < comments->len; i++) {
		const struct pull_comment *comment =
			&g_array_index(comments, struct pull_comment, i);
		if (comment->by_owner || (is_personal && comment->by_collaborator))
			json_set_bool(access, comment->user, true);
	}
	return true;
}

const struct pull_api github_pull_api = {
	.sigil = "#",
	.pulls = "/pulls",
	.newest = "state=all&sort=updated&direction=desc",
	.runs = "/actions/runs?exclude_pull_requests=true&" PER_PAGE,
	.runs_member = "workflow_runs",
	.head_name = "head",
	.base_name = "base",
	.edit_method = "PATCH",
	.branch_query = branch_query,
	.read = read_pull,
	.read_run = read_run,
	.read_ci = read_ci,
	.read_comments = read_comments,
	.may_write = may_write,
	.find_writers = find_writers,
};
