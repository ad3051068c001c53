/* GitHub's REST API for issues, with its quirks. */
#include "tests/sync/pulls.h"

#include "base/clock.h"
#include "base/text.h"

#define BY_ID "/repositories/42"
#define FIRST_ID 5000000000LL

static cJSON *show(const struct mock_forge *forge, const struct mock_issue *issue)
{
	g_autofree char *url =
		g_strdup_printf("%s/%s/issues/%d", forge->origin,
				json_string(forge->settings, "repo"), (int)issue->number);
	g_autofree char *time = clock_format(issue->updated);
	g_autofree char *seconds = g_strdup_printf("%.19sZ", time);
	cJSON *json = json_object("title", issue->title, "html_url", url, "updated_at", seconds,
				  "state", issue->closed ? "closed" : "open", NULL);

	json_set_int(json, "number", issue->number);
	json_set_int(json, "id", FIRST_ID + issue->number);
	if (issue->body)
		json_set_string(json, "body", issue->body);
	else
		json_set(json, "body", cJSON_CreateNull());
	/* The schema allows both forms of label. */
	json_set(json, "labels", set_json(issue->labels, issue->number % 2 ? "name" : NULL));
	json_set(json, "assignees", set_json(issue->assignees, "login"));
	if (issue->pull_request)
		json_set(json, "pull_request", cJSON_CreateObject());
	return json;
}

static bool is_longer(const char *text, long limit)
{
	return text && g_utf8_strlen(text, -1) > limit;
}

static const char *invalid_field(const struct mock_forge *forge, const cJSON *body)
{
	g_auto(GStrv) labels = json_texts(json_get(body, "labels"));
	g_auto(GStrv) logins = json_texts(json_get(body, "assignees"));

	if (is_longer(json_string(body, "title"), 256) || text_is(json_string(body, "title"), ""))
		return "title";
	if (is_longer(json_string(body, "body"), 65536))
		return "body";
	for (char **label = labels; *label; label++)
		if (is_longer(*label, 50))
			return "labels";
	for (char **login = logins; *login && !forge_flag(forge, "guest"); login++)
		if (!forge_can_assign(*login))
			return "assignees";
	return NULL;
}

static bool validate(const struct mock_forge *forge, const cJSON *body, struct mock_answer *answer)
{
	const char *field = invalid_field(forge, body);

	if (!field)
		return true;
	cJSON *json = json_object("message", "Validation Failed", NULL);
	json_push(json, "errors",
		  json_object("resource", "Issue", "field", field, "code", "invalid", NULL));
	answer_json(answer, 422, json);
	return false;
}

static void write_fields(const struct mock_forge *forge, struct mock_issue *issue,
			 const cJSON *body)
{
	forge_set_texts(issue, body);
	if (!forge_flag(forge, "guest")) {
		set_replace(issue->labels, json_get(body, "labels"));
		set_replace(issue->assignees, json_get(body, "assignees"));
	}
	forge_touch(forge, issue);
}

static void serve_issues(struct mock_forge *forge, const struct mock_request *request,
			 struct mock_answer *answer)
{
	const char *state = text_or(g_hash_table_lookup(request->query, "state"), "open");
	const struct mock_listing listing = {
		.open = !text_is(state, "closed"),
		.closed = !text_is(state, "open"),
		.by_update = text_is(g_hash_table_lookup(request->query, "sort"), "updated"),
		.ascending = text_is(g_hash_table_lookup(request->query, "direction"), "asc"),
		.default_size = 30,
		.path = BY_ID "/issues",
		.page_name = "after",
		.show = show,
	};

	if (g_hash_table_contains(request->query, "page") ||
	    !(text_is(request->method, "GET") || json_has(request->body, "title"))) {
		answer_message(answer, 422, "Invalid request");
	} else if (text_is(request->method, "GET")) {
		forge_list(forge, &listing, request, answer);
	} else if (validate(forge, request->body, answer)) {
		struct mock_issue *issue = forge_add(forge);
		write_fields(forge, issue, request->body);
		answer_json(answer, 201, show(forge, issue));
	}
}

/* Whether the request adds labels, or removes one that the issue has; that one is removed here. */
static bool start_label_change(struct mock_issue *issue, const char *name,
			       const struct mock_request *request)
{
	if (!name)
		return text_is(request->method, "POST");
	g_autofree char *plain = g_uri_unescape_string(name, NULL);
	if (!plain || !text_is(request->method, "DELETE"))
		return false;
	return set_remove(issue->labels, plain);
}

static void serve_labels(const struct mock_forge *forge, struct mock_issue *issue, const char *name,
			 const struct mock_request *request, struct mock_answer *answer)
{
	g_auto(GStrv) added = json_texts(json_get(request->body, "labels"));

	if (forge_flag(forge, "guest")) {
		g_string_append(answer->headers, "X-Accepted-GitHub-Permissions: issues=write\r\n");
		answer_message(answer, 403, "Resource not accessible by personal access token");
	} else if (!start_label_change(issue, name, request)) {
		answer_message(answer, 404, "Label does not exist");
	} else if (validate(forge, request->body, answer)) {
		for (char **label = added; *label; label++)
			set_add(issue->labels, *label);
		forge_touch(forge, issue);
		answer_json(answer, 200, set_json(issue->labels, "name"));
	}
}

static void redirect(const struct mock_forge *forge, const char *path, struct mock_answer *answer)
{
	g_string_append_printf(answer->headers, "Location: %s%s\r\n", forge->origin, path);
	answer_message(answer, 301, "Moved Permanently");
}

/* `parts` follow "issues". */
static void serve_issue(const struct mock_forge *forge, char **parts,
			const struct mock_request *request, struct mock_answer *answer)
{
	struct mock_issue *issue = forge_find(forge, parts[0]);
	const char *state = json_string(request->body, "state");

	if (!issue || (parts[1] && (!text_is(parts[1], "labels") || g_strv_length(parts) > 3))) {
		answer_message(answer, 404, "Not Found");
	} else if (issue->deleted) {
		answer_message(answer, 410, "This issue was deleted");
	} else if (issue->moved) {
		redirect(forge, "/repos/other/place/issues/1", answer);
	} else if (parts[1]) {
		serve_labels(forge, issue, parts[2], request, answer);
	} else if (text_is(request->method, "GET")) {
		answer_json(answer, 200, show(forge, issue));
	} else if (validate(forge, request->body, answer)) {
		if (state)
			issue->closed = text_is(state, "closed");
		write_fields(forge, issue, request->body);
		answer_json(answer, 200, show(forge, issue));
	}
}

static cJSON *history_of(const struct mock_issue *issue)
{
	cJSON *json = cJSON_CreateObject();
	cJSON *edits = cJSON_AddObjectToObject(json, "userContentEdits");

	json_push(edits, "nodes", json_object("diff", issue->body, NULL));
	json_push(edits, "nodes", json_object("diff", issue->former_body, NULL));
	json_push(cJSON_AddObjectToObject(json, "timelineItems"), "nodes",
		  json_object("previousTitle", issue->former_title, "currentTitle", issue->title,
			      NULL));
	return json;
}

/* It knows only the two queries that the product makes. */
static void serve_graphql(const struct mock_forge *forge, const cJSON *body,
			  struct mock_answer *answer)
{
	g_autofree char *number = json_text(json_get(json_get(body, "variables"), "number"));
	cJSON *json = cJSON_CreateObject();
	cJSON *repository =
		cJSON_AddObjectToObject(cJSON_AddObjectToObject(json, "data"), "repository");

	if (strstr(json_string(body, "query"), "userContentEdits"))
		json_set(repository, "issue", history_of(forge_find(forge, number)));
	else
		github_add_reviews(forge, number, repository);
	answer_json(answer, 200, json);
}

void github_serve(struct mock_forge *forge, const struct mock_request *request,
		  struct mock_answer *answer)
{
	g_autofree char *by_name =
		g_strdup_printf("/repos/%s/", json_string(forge->settings, "repo"));
	const char *root = g_str_has_prefix(request->path, BY_ID "/") ? BY_ID "/" : by_name;
	const bool here = g_str_has_prefix(request->path, root);
	g_auto(GStrv) parts = g_strsplit(here ? request->path + strlen(root) : "-", "/", 0);
	const char *version = g_hash_table_lookup(request->headers, "x-github-api-version");

	if (!g_hash_table_contains(request->headers, "user-agent"))
		answer_message(answer, 403, "A User-Agent is required");
	else if (!text_is(g_hash_table_lookup(request->headers, "authorization"),
			  "Bearer " FORGE_TOKEN))
		answer_message(answer, 401, "Bad credentials");
	else if (!text_is(version, "2022-11-28") || (request->text->len && !request->body))
		answer_message(answer, 400, "Bad request");
	else if (text_is(request->path, "/graphql"))
		serve_graphql(forge, request->body, answer);
	else if (!here && g_str_has_prefix(request->path, "/repos/acme/shop/"))
		redirect(forge, BY_ID "/issues", answer);
	else if (text_is(parts[0], "assignees") && parts[1] && forge_can_assign(parts[1]))
		answer->status = 204;
	else if (github_serve_pulls(forge, parts, request, answer))
		return;
	else if (!text_is(parts[0], "issues"))
		answer_message(answer, 404, "Not Found");
	else if (parts[1])
		serve_issue(forge, parts + 1, request, answer);
	else
		serve_issues(forge, request, answer);
}
