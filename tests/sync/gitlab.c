/* GitLab's REST API for issues, with its quirks. */
#include "tests/sync/pulls.h"

#include "base/clock.h"
#include "base/text.h"

#define API "/api/v4"
#define FIRST_ID 9000

static cJSON *user_json(const char *login)
{
	cJSON *user = json_object("username", login, NULL);

	json_set_int(user, "id", text_index(login, forge_users) + 1);
	return user;
}

static cJSON *show(const struct mock_forge *forge, const struct mock_issue *issue)
{
	g_autofree char *url =
		g_strdup_printf("%s/%s/-/issues/%d", forge->origin,
				json_string(forge->settings, "repo"), (int)issue->number);
	g_autofree char *time = clock_format(issue->updated);
	cJSON *json =
		json_object("title", issue->title, "web_url", url, "updated_at", time, "state",
			    issue->closed || issue->moved ? "closed" : "opened", NULL);

	json_set_int(json, "iid", issue->number);
	json_set_int(json, "id", FIRST_ID + issue->number);
	json_set(json, "description",
		 issue->body ? cJSON_CreateString(issue->body) : cJSON_CreateNull());
	json_set(json, "moved_to_id", issue->moved ? cJSON_CreateNumber(1) : cJSON_CreateNull());
	json_set(json, "labels", set_json(issue->labels, NULL));
	json_set(json, "assignees", cJSON_CreateArray());
	for (guint i = 0; i < issue->assignees->len; i++)
		json_push(json, "assignees", user_json(issue->assignees->pdata[i]));
	return json;
}

static bool is_command(const char *line)
{
	static const char *const names[] = { "/close", "/reopen",  "/title",	    "/label",
					     "/done",  "/unlabel", "/confidential", NULL };
	g_autofree char *word = g_strndup(line, strcspn(line, " "));

	return text_index(word, names) >= 0;
}

/* Takes the commands out of the description, and runs them if it is a new one. */
static void interpret(struct mock_forge *forge, struct mock_issue *issue, const char *given)
{
	g_autoptr(GString) text = g_string_new(given ? given : issue->body);
	g_autoptr(GString) kept = g_string_new(NULL);

	g_string_replace(text, "\r", "", 0);
	g_auto(GStrv) lines = g_strsplit(text->str, "\n", 0);
	for (char **line = lines; *line; line++) {
		if (!is_command(*line)) {
			g_string_append_printf(kept, "%s\n", *line);
		} else if (given) {
			forge->commands_run++;
			if (g_ascii_strncasecmp(*line, "/close", 6) == 0)
				issue->closed = true;
		}
	}
	text_take(&issue->body, g_strchomp(text_steal(&kept)));
}

static void write_labels(struct mock_issue *issue, const cJSON *body)
{
	g_auto(GStrv) all = text_split(text_or(json_string(body, "labels"), ""), ",");
	g_auto(GStrv) added = text_split(text_or(json_string(body, "add_labels"), ""), ",");
	g_auto(GStrv) removed = text_split(text_or(json_string(body, "remove_labels"), ""), ",");
	g_autoptr(cJSON) list = json_from_texts(text_list(all));

	if (json_has(body, "labels"))
		set_replace(issue->labels, list);
	for (char **label = added; *label; label++)
		set_add(issue->labels, *label);
	for (char **label = removed; *label; label++)
		set_remove(issue->labels, *label);
}

static void write_assignees(const struct mock_forge *forge, struct mock_issue *issue,
			    const cJSON *ids)
{
	g_autoptr(cJSON) logins = cJSON_CreateArray();

	for (const cJSON *id = ids->child; id; id = id->next) {
		if (id->valueint > 0 && forge_can_assign(forge_users[id->valueint - 1]))
			cJSON_AddItemToArray(logins,
					     cJSON_CreateString(forge_users[id->valueint - 1]));
		if (forge_flag(forge, "oneAssignee"))
			break;
	}
	if (logins->child || !ids->child || ids->child->valueint == 0)
		set_replace(issue->assignees, logins);
}

static const char *invalid_field(const cJSON *body)
{
	const char *title = json_string(body, "title");

	if (title && (!*title || g_utf8_strlen(title, -1) > 255))
		return "title";
	if (strlen(text_or(json_string(body, "description"), "")) > 1 << 20)
		return "description";
	return NULL;
}

static bool validate(const cJSON *body, struct mock_answer *answer)
{
	const char *field = invalid_field(body);

	if (!field)
		return true;
	cJSON *json = cJSON_CreateObject(), *fields = cJSON_AddObjectToObject(json, "message");
	json_push(fields, field, cJSON_CreateString("is invalid"));
	answer_json(answer, 400, json);
	return false;
}

static void write_fields(struct mock_forge *forge, struct mock_issue *issue, const cJSON *body)
{
	if (json_has(body, "title"))
		text_take(&issue->title, g_strdup(json_string(body, "title")));
	if (!forge_flag(forge, "guest"))
		write_labels(issue, body);
	if (!forge_flag(forge, "guest") && json_get(body, "assignee_ids"))
		write_assignees(forge, issue, json_get(body, "assignee_ids"));
	interpret(forge, issue, json_string(body, "description"));
	forge_touch(forge, issue);
}

static void serve_issues(struct mock_forge *forge, const struct mock_request *request,
			 struct mock_answer *answer)
{
	const char *state = text_or(g_hash_table_lookup(request->query, "state"), "all");
	const struct mock_listing listing = {
		.open = text_is(state, "all") || text_is(state, "opened"),
		.closed = text_is(state, "all") || text_is(state, "closed"),
		.by_update = text_is(g_hash_table_lookup(request->query, "order_by"), "updated_at"),
		.ascending = text_is(g_hash_table_lookup(request->query, "sort"), "asc"),
		.default_size = 20,
		.path = request->path,
		.page_name = "page",
		.show = show,
	};

	if (!listing.open && !listing.closed) {
		answer_json(answer, 400, json_object("error", "state is invalid", NULL));
	} else if (text_is(request->method, "GET")) {
		forge_list(forge, &listing, request, answer);
	} else if (!json_has(request->body, "title")) {
		answer_json(answer, 400, json_object("error", "title is missing", NULL));
	} else if (validate(request->body, answer)) {
		struct mock_issue *issue = forge_add(forge);
		write_fields(forge, issue, request->body);
		issue->closed = false;
		answer_json(answer, 201, show(forge, issue));
	}
}

static void serve_issue(struct mock_forge *forge, struct mock_issue *issue,
			const struct mock_request *request, struct mock_answer *answer)
{
	const char *event = json_string(request->body, "state_event");

	if (!issue || issue->deleted) {
		answer_message(answer, 404, "404 Not found");
	} else if (text_is(request->method, "GET")) {
		answer_json(answer, 200, show(forge, issue));
	} else if (!text_is(request->method, "PUT") || !request->body || !request->body->child) {
		answer_json(answer, 400, json_object("error", "a parameter is missing", NULL));
	} else {
		/* The state changes before the rest is validated. */
		if (event)
			issue->closed = text_is(event, "close");
		if (!validate(request->body, answer))
			return;
		write_fields(forge, issue, request->body);
		answer_json(answer, 200, show(forge, issue));
	}
}

static void serve_users(const struct mock_request *request, struct mock_answer *answer)
{
	const int place = text_index(text_or(g_hash_table_lookup(request->query, "username"), ""),
				     forge_users);
	cJSON *list = cJSON_CreateArray();

	if (place >= 0)
		cJSON_AddItemToArray(list, user_json(forge_users[place]));
	answer_json(answer, 200, list);
}

void gitlab_serve(struct mock_forge *forge, const struct mock_request *request,
		  struct mock_answer *answer)
{
	g_autofree char *project =
		g_uri_escape_string(json_string(forge->settings, "repo"), NULL, FALSE);
	g_autofree char *root = g_strdup_printf(API "/projects/%s/", project);
	const bool here = g_str_has_prefix(request->path, root);
	g_auto(GStrv) parts = g_strsplit(here ? request->path + strlen(root) : "-", "/", 0);

	if (!text_is(g_hash_table_lookup(request->headers, "authorization"), "Bearer " FORGE_TOKEN))
		answer_message(answer, 401, "401 Unauthorized");
	else if (request->text->len &&
		 !text_is(g_hash_table_lookup(request->headers, "content-type"),
			  "application/json"))
		answer_message(answer, 415, "Unsupported Media Type");
	else if (text_is(request->path, API "/users"))
		serve_users(request, answer);
	else if (text_is(parts[0], "issues") && g_strv_length(parts) == 2)
		serve_issue(forge, forge_find(forge, parts[1]), request, answer);
	else if (text_is(parts[0], "issues") && !parts[1])
		serve_issues(forge, request, answer);
	else if (!gitlab_serve_pulls(forge, parts, request, answer))
		answer_message(answer, 404, "404 Project Not Found");
}
