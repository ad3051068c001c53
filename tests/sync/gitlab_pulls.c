/* GitLab's REST API for merge requests. A commit's pipeline has the id of its newest job. */
#include "tests/sync/pulls.h"

#include "base/clock.h"
#include "base/text.h"

#define CHILD_IDS 1000000 /* added to the id of a pipeline, this gives that of its child */

/* The verdict of the last comment that has one, or NULL. */
static const char *last_verdict(const struct mock_pull *pull)
{
	const char *verdict = NULL;

	for (const cJSON *comment = pull->comments->child; comment; comment = comment->next)
		if (pulls_may_write(json_string(comment, "by")))
			verdict = text_or(json_string(comment, "verdict"), verdict);
	return verdict;
}

static cJSON *show(const struct mock_forge *forge, const struct mock_pull *pull)
{
	g_autofree char *url = g_strdup_printf("%s/acme/shop/-/merge_requests/%d", forge->origin,
					       (int)pull->number);
	g_autofree char *time = clock_format(pull->updated);
	const bool is_held = text_is(last_verdict(pull), "CHANGES_REQUESTED");
	cJSON *json = json_object("title", pull->title, "web_url", url, "updated_at", time, "state",
				  text_is(pull->state, "open") ? "opened" : pull->state,
				  "source_branch", pull->branch, "target_branch", pull->base, "sha",
				  pull->head, "detailed_merge_status",
				  is_held ? "requested_changes" : "mergeable", NULL);

	json_set_int(json, "iid", pull->number);
	json_set_string(json, "description", pull->body);
	json_set_string(json, "merge_commit_sha", pull->merged_as);
	json_set_int(json, "source_project_id", MOCK_REPOSITORY_ID);
	json_set_int(json, "target_project_id", MOCK_REPOSITORY_ID);
	return json;
}

static void list_pulls(const struct mock_forge *forge, const struct mock_request *request,
		       struct mock_answer *answer)
{
	g_autoptr(GPtrArray) pulls =
		pulls_listed(forge, g_hash_table_lookup(request->query, "source_branch"));
	cJSON *items = cJSON_CreateArray();

	for (guint i = 0; i < pulls->len; i++)
		cJSON_AddItemToArray(items, show(forge, pulls->pdata[i]));
	answer_page(forge, request, items, NULL, answer);
}

static void create(struct mock_forge *forge, const cJSON *fields, struct mock_answer *answer)
{
	const char *branch = json_string(fields, "source_branch");
	const char *base = json_string(fields, "target_branch");
	const char *title = text_or(json_string(fields, "title"), "");
	const char *body = text_or(json_string(fields, "description"), "");
	const char *refusal = pulls_refusal(forge, branch, base);

	if (!*title || g_utf8_strlen(title, -1) > 255) {
		answer_message(answer, 400, "title is invalid");
	} else if (refusal) {
		answer_message(answer, 409, refusal);
	} else {
		if (g_regex_match_simple("^/[a-z]", body, G_REGEX_MULTILINE, 0))
			forge->commands_run++;
		answer_json(answer, 201, show(forge, pulls_add(forge, branch, base, title, body)));
	}
}

static const char *status_of(const cJSON *job)
{
	const char *status = json_string(job, "status");

	return text_is(status, "passed") ? "success" : status;
}

static void count_job(cJSON *pipeline, const cJSON *job)
{
	const char *status = json_string(pipeline, "status");

	if (!status || text_is(status, "success") || text_is(status_of(job), "running"))
		json_set_string(pipeline, "status", status_of(job));
	if (g_strcmp0(json_string(job, "updated"), json_string(pipeline, "updated_at")) > 0)
		json_set_string(pipeline, "updated_at", json_string(job, "updated"));
}

static cJSON *pipelines_of(const struct mock_forge *forge, const char *branch)
{
	cJSON *items = cJSON_CreateArray();

	for (const cJSON *job = forge->jobs->child; job; job = job->next) {
		const char *sha = json_string(job, "sha");
		cJSON *pipeline = items->child;
		if (branch && !text_is(branch, json_string(job, "branch")))
			continue;
		while (pipeline && !text_is(json_string(pipeline, "sha"), sha))
			pipeline = pipeline->next;
		if (!pipeline) {
			pipeline = json_object("sha", sha, "ref", json_string(job, "branch"), NULL);
			json_set_copy(pipeline, "id", json_get(job, "id"));
			cJSON_AddItemToArray(items, pipeline);
		}
		count_job(pipeline, job);
	}
	return items;
}

enum pipeline {
	PARENT,
	CHILD,
};

static cJSON *jobs_of(const struct mock_forge *forge, enum pipeline pipeline, const char *sha)
{
	cJSON *items = cJSON_CreateArray();

	for (const cJSON *job = forge->jobs->child; job; job = job->next) {
		if (!text_is(sha, json_string(job, "sha")) ||
		    json_has(job, "inChild") != (pipeline == CHILD))
			continue;
		cJSON *json = json_object("name", json_string(job, "name"), "status",
					  status_of(job), NULL);
		json_set_copy(json, "id", json_get(job, "id"));
		cJSON_AddItemToArray(items, json);
	}
	return items;
}

/* Each job of the child pipeline stands for a bridge that has ended as it did. */
static void serve_pipeline(const struct mock_forge *forge, char **parts,
			   const struct mock_request *request, struct mock_answer *answer)
{
	const gint64 id = g_ascii_strtoll(parts[1], NULL, 10);
	g_autofree char *parent_id = g_strdup_printf("%" G_GINT64_FORMAT, id - CHILD_IDS);
	const char *sha = json_string(pulls_find_job(forge, parts[1]), "sha");
	const char *sha_as_child = json_string(pulls_find_job(forge, parent_id), "sha");

	if (sha_as_child && text_is(parts[2], "jobs")) {
		answer_page(forge, request, jobs_of(forge, CHILD, sha_as_child), NULL, answer);
	} else if (sha && text_is(parts[2], "jobs")) {
		answer_page(forge, request, jobs_of(forge, PARENT, sha), NULL, answer);
	} else if (sha && text_is(parts[2], "bridges")) {
		cJSON *bridges = jobs_of(forge, CHILD, sha);
		for (cJSON *bridge = bridges->child; bridge; bridge = bridge->next)
			json_set_int(cJSON_AddObjectToObject(bridge, "downstream_pipeline"), "id",
				     id + CHILD_IDS);
		answer_page(forge, request, bridges, NULL, answer);
	} else {
		answer_message(answer, 404, "404 Not found");
	}
}

/* Each comment is a discussion of its own. A verdict's is a note of the system if it approves. */
static cJSON *discussions_of(const struct mock_pull *pull)
{
	cJSON *items = cJSON_CreateArray();

	for (const cJSON *comment = pull->comments->child; comment; comment = comment->next) {
		const char *login = json_string(comment, "by");
		cJSON *note = json_object("body", json_string(comment, "text"), NULL);
		cJSON *author = json_object("username", login, NULL);
		cJSON *position = json_object("new_path", json_string(comment, "path"), NULL);
		cJSON *discussion = cJSON_CreateObject();
		json_set_int(author, "id", text_index(login, forge_users) + 1);
		json_set_copy(position, "new_line", json_get(comment, "line"));
		json_set_copy(note, "id", json_get(comment, "id"));
		json_set_bool(note, "system", text_is(json_string(comment, "verdict"), "APPROVED"));
		json_set(note, "author", author);
		json_set(note, "position", position);
		json_push(discussion, "notes", note);
		cJSON_AddItemToArray(items, discussion);
	}
	return items;
}

static void serve_pull(const struct mock_forge *forge, const struct mock_pull *pull,
		       const char *part, const struct mock_request *request,
		       struct mock_answer *answer)
{
	if (!part) {
		answer_json(answer, 200, show(forge, pull));
	} else if (text_is(part, "pipelines")) {
		answer_page(forge, request, pipelines_of(forge, pull->branch), NULL, answer);
	} else if (text_is(part, "discussions")) {
		answer_page(forge, request, discussions_of(pull), NULL, answer);
	} else if (text_is(part, "approvals")) {
		cJSON *approvals = cJSON_CreateObject();
		if (text_is(last_verdict(pull), "APPROVED"))
			json_push(approvals, "approved_by", cJSON_CreateObject());
		answer_json(answer, 200, approvals);
	} else {
		answer_message(answer, 404, "404 Not found");
	}
}

static void serve_member(const char *id, struct mock_answer *answer)
{
	const guint64 place = g_ascii_strtoull(id, NULL, 10) - 1;

	if (place >= g_strv_length((char **)forge_users) || !forge_can_assign(forge_users[place])) {
		answer_message(answer, 404, "404 Not found");
		return;
	}
	cJSON *member = cJSON_CreateObject();
	json_set_int(member, "access_level", pulls_may_write(forge_users[place]) ? 30 : 20);
	answer_json(answer, 200, member);
}

bool gitlab_serve_pulls(struct mock_forge *forge, char **parts, const struct mock_request *request,
			struct mock_answer *answer)
{
	const guint count = g_strv_length(parts);
	struct mock_pull *pull = count > 1 ? pulls_find_number(forge, parts[1]) : NULL;
	const cJSON *job = count == 3 ? pulls_find_job(forge, parts[1]) : NULL;
	const bool is_pulls = text_is(parts[0], "merge_requests");

	pulls_refresh(forge);
	if (is_pulls && count == 1 && text_is(request->method, "POST")) {
		create(forge, request->body, answer);
		return true;
	}
	if (is_pulls && pull && count == 2 && text_is(request->method, "PUT"))
		pulls_set_body(pull, json_string(request->body, "description"));
	else if (!text_is(request->method, "GET"))
		return false;
	if (is_pulls && count == 1)
		list_pulls(forge, request, answer);
	else if (is_pulls && pull)
		serve_pull(forge, pull, parts[2], request, answer);
	else if (text_is(parts[0], "pipelines") && count == 1)
		answer_page(forge, request, pipelines_of(forge, NULL), NULL, answer);
	else if (text_is(parts[0], "pipelines") && count == 3)
		serve_pipeline(forge, parts, request, answer);
	else if (job && text_is(parts[0], "jobs") && text_is(parts[2], "trace"))
		answer_log(forge, job, answer);
	else if (text_is(parts[0], "members") && count == 3)
		serve_member(parts[2], answer);
	else
		return false;
	return true;
}
