/* GitHub's REST API for pull requests, checks and Actions. Each job is a workflow run of its own.
 */
#include "tests/sync/pulls.h"

#include "base/clock.h"
#include "base/text.h"

static bool has_fork(const struct mock_forge *forge)
{
	return json_has(forge->settings, "forkDir");
}

/* The branch in "owner:branch", or NULL if that is not the owner of the requests' branches. */
static const char *branch_in(const struct mock_forge *forge, const char *head)
{
	const char *owner = has_fork(forge) ? "me:" : "acme:";

	if (!head || !g_str_has_prefix(head, owner))
		return NULL;
	return head + strlen(owner);
}

static cJSON *side(const char *ref, const char *sha, gint64 repository)
{
	cJSON *json = json_object("ref", ref, "sha", sha, NULL);

	json_set_int(cJSON_AddObjectToObject(json, "repo"), "id", repository);
	return json;
}

static cJSON *show(const struct mock_forge *forge, const struct mock_pull *pull)
{
	g_autofree char *url =
		g_strdup_printf("%s/acme/shop/pull/%d", forge->origin, (int)pull->number);
	g_autofree char *time = clock_format(pull->updated);
	g_autofree char *seconds = g_strdup_printf("%.19sZ", time);
	cJSON *json = json_object("title", pull->title, "html_url", url, "updated_at", seconds,
				  "state", text_is(pull->state, "open") ? "open" : "closed", NULL);

	json_set_int(json, "number", pull->number);
	json_set_string(json, "body", pull->body);
	json_set(json, "head",
		 side(pull->branch, pull->head, MOCK_REPOSITORY_ID + has_fork(forge)));
	json_set(json, "base", side(pull->base, NULL, MOCK_REPOSITORY_ID));
	json_set_string(json, "merge_commit_sha", pull->merged_as);
	json_set(json, "mergeable", cJSON_CreateNull());
	if (text_is(pull->state, "merged"))
		json_set_string(json, "merged_at", seconds);
	return json;
}

/* A `head` without the owner is ignored, as on GitHub. */
static void list_pulls(const struct mock_forge *forge, const struct mock_request *request,
		       struct mock_answer *answer)
{
	const char *branch = branch_in(forge, g_hash_table_lookup(request->query, "head"));
	const bool all = text_is(g_hash_table_lookup(request->query, "state"), "all");
	g_autoptr(GPtrArray) pulls = pulls_listed(forge, branch);
	cJSON *items = cJSON_CreateArray();

	for (guint i = 0; i < pulls->len; i++) {
		const struct mock_pull *pull = pulls->pdata[i];
		if (all || text_is(pull->state, "open"))
			cJSON_AddItemToArray(items, show(forge, pull));
	}
	answer_page(forge, request, items, NULL, answer);
}

static void create(struct mock_forge *forge, const cJSON *fields, struct mock_answer *answer)
{
	const char *head = json_string(fields, "head");
	const char *branch = has_fork(forge) ? branch_in(forge, head) : head;
	const char *base = json_string(fields, "base");
	const char *title = text_or(json_string(fields, "title"), "");
	const char *body = text_or(json_string(fields, "body"), "");
	const char *refusal = pulls_refusal(forge, branch, base);

	if (!*title || g_utf8_strlen(title, -1) > 256 || g_utf8_strlen(body, -1) > 65536)
		refusal = "Validation Failed";
	if (refusal)
		answer_message(answer, 422, refusal);
	else
		answer_json(answer, 201, show(forge, pulls_add(forge, branch, base, title, body)));
}

static const char *list_of_comment(const cJSON *comment)
{
	if (json_has(comment, "verdict"))
		return "pulls/reviews";
	return json_has(comment, "path") ? "pulls/comments" : "issues/comments";
}

static cJSON *comments_in(const struct mock_pull *pull, const char *parent, const char *list)
{
	g_autofree char *wanted = g_strjoin("/", parent, list, NULL);
	cJSON *items = cJSON_CreateArray();

	for (const cJSON *comment = pull->comments->child; comment; comment = comment->next) {
		if (!text_is(list_of_comment(comment), wanted))
			continue;
		cJSON *json = json_object("body", json_string(comment, "text"), "path",
					  json_string(comment, "path"), "state",
					  json_string(comment, "verdict"), NULL);
		json_set_copy(json, "id", json_get(comment, "id"));
		json_set_copy(json, "author_association", json_get(comment, "as"));
		json_set_copy(json, "line", json_get(comment, "line"));
		json_set(json, "user", json_object("login", json_string(comment, "by"), NULL));
		cJSON_AddItemToArray(items, json);
	}
	return items;
}

/* It has the members of a check run, a workflow run, a job and a commit status. */
static cJSON *show_job(const cJSON *job)
{
	const bool running = text_is(json_string(job, "status"), "running");
	const char *ending = text_is(json_string(job, "status"), "passed") ? "success" : "failure";
	cJSON *json = json_object(
		"name", json_string(job, "name"), "context", json_string(job, "name"), "head_sha",
		json_string(job, "sha"), "updated_at", json_string(job, "updated"), "status",
		running ? "in_progress" : "completed", "conclusion", running ? NULL : ending,
		"state", running ? "pending" : ending, NULL);

	json_set_copy(json, "id", json_get(job, "id"));
	if (json_has(job, "elsewhere"))
		json_set_string(json, "description", json_string(job, "log"));
	return json;
}

enum runner {
	IN_ACTIONS,
	ELSEWHERE,
};

static cJSON *jobs_of(const struct mock_forge *forge, enum runner runner, const char *sha)
{
	cJSON *items = cJSON_CreateArray();

	for (const cJSON *job = forge->jobs->child; job; job = job->next)
		if (json_has(job, "elsewhere") == (runner == ELSEWHERE) &&
		    (!sha || text_is(sha, json_string(job, "sha"))))
			cJSON_AddItemToArray(items, show_job(job));
	return items;
}

static void serve_commit(const struct mock_forge *forge, char **parts,
			 const struct mock_request *request, struct mock_answer *answer)
{
	if (text_is(parts[2], "status"))
		answer_page(forge, request, jobs_of(forge, ELSEWHERE, parts[1]), "statuses",
			    answer);
	else if (!text_is(parts[2], "check-runs"))
		answer_message(answer, 404, "Not Found");
	else if (forge_flag(forge, "fineGrained"))
		answer_message(answer, 403, "Resource not accessible by personal access token");
	else
		answer_page(forge, request, jobs_of(forge, IN_ACTIONS, parts[1]), "check_runs",
			    answer);
}

static void serve_actions(const struct mock_forge *forge, char **parts,
			  const struct mock_request *request, struct mock_answer *answer)
{
	const char *sha = g_hash_table_lookup(request->query, "head_sha");
	const cJSON *job = g_strv_length(parts) == 4 ? pulls_find_job(forge, parts[2]) : NULL;

	if (text_is(parts[1], "runs") && !parts[2]) {
		answer_page(forge, request, jobs_of(forge, IN_ACTIONS, sha), "workflow_runs",
			    answer);
	} else if (job && text_is(parts[1], "runs") && text_is(parts[3], "jobs")) {
		cJSON *items = cJSON_CreateArray();
		cJSON_AddItemToArray(items, show_job(job));
		answer_page(forge, request, items, "jobs", answer);
	} else if (job && text_is(parts[1], "jobs") && text_is(parts[3], "logs")) {
		answer_log(forge, job, answer);
	} else {
		answer_message(answer, 404, "Not Found");
	}
}

static void serve_permission(const char *login, struct mock_answer *answer)
{
	if (!forge_can_assign(login))
		answer_message(answer, 404, "Not Found");
	else
		answer_json(
			answer, 200,
			json_object("permission", pulls_may_write(login) ? "write" : "read", NULL));
}

/* A comment on a line is part of a review. */
static cJSON *reviews_of(const struct mock_pull *pull)
{
	cJSON *json = cJSON_CreateObject();
	cJSON *reviews = cJSON_AddObjectToObject(json, "reviews");

	for (const cJSON *comment = pull->comments->child; comment; comment = comment->next) {
		const char *login = json_string(comment, "by");
		if (!g_str_has_prefix(list_of_comment(comment), "pulls/"))
			continue;
		cJSON *review = cJSON_CreateObject();
		json_set(review, "author", json_object("login", login, NULL));
		json_set_bool(review, "authorCanPushToRepository", pulls_may_write(login));
		json_push(reviews, "nodes", review);
	}
	return json;
}

void github_add_reviews(const struct mock_forge *forge, const char *number, cJSON *repository)
{
	cJSON *all = cJSON_AddObjectToObject(repository, "pullRequests");

	json_set_bool(repository, "isInOrganization", !forge_flag(forge, "personal"));
	json_set(repository, "pullRequest", reviews_of(pulls_find_number(forge, number)));
	for (guint i = 0; i < forge->pulls->len; i++)
		json_push(all, "nodes", reviews_of(forge->pulls->pdata[i]));
}

bool github_serve_pulls(struct mock_forge *forge, char **parts, const struct mock_request *request,
			struct mock_answer *answer)
{
	const guint count = g_strv_length(parts);
	struct mock_pull *pull = count > 1 ? pulls_find_number(forge, parts[1]) : NULL;
	const bool is_pulls = text_is(parts[0], "pulls");

	pulls_refresh(forge);
	if (is_pulls && count == 1 && text_is(request->method, "POST")) {
		create(forge, request->body, answer);
		return true;
	}
	if (is_pulls && pull && count == 2 && text_is(request->method, "PATCH"))
		pulls_set_body(pull, json_string(request->body, "body"));
	else if (!text_is(request->method, "GET"))
		return false;
	if (is_pulls && count == 1)
		list_pulls(forge, request, answer);
	else if (is_pulls && pull && count == 2)
		answer_json(answer, 200, show(forge, pull));
	else if (pull && count == 3 && (is_pulls || text_is(parts[0], "issues")))
		answer_page(forge, request, comments_in(pull, parts[0], parts[2]), NULL, answer);
	else if (text_is(parts[0], "commits") && count == 3)
		serve_commit(forge, parts, request, answer);
	else if (text_is(parts[0], "actions") && count > 1)
		serve_actions(forge, parts, request, answer);
	else if (text_is(parts[0], "collaborators") && has_fork(forge))
		answer_message(answer, 403,
			       "Must have push access to view collaborator permission");
	else if (text_is(parts[0], "collaborators") && count == 3)
		serve_permission(parts[1], answer);
	else
		return false;
	return true;
}
