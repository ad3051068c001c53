/* How issues are read and written on GitLab. */
#include "forge/provider.h"

#include "base/text.h"
#include "forge/issue_api.h"

#define MAX_LABEL 255

static bool label_fits(const char *name)
{
	return g_utf8_strlen(name, -1) <= MAX_LABEL && !strchr(name, ',');
}

static char *issues_url(const struct forge_repository *repository)
{
	g_autofree char *project = g_uri_escape_string(repository->repo, NULL, FALSE);

	return g_strdup_printf("%s/projects/%s/issues", repository->api, project);
}

static void read_issue(struct issue *issue, const cJSON *json)
{
	issue->number = json_int(json, "iid", 0);
	issue->url = g_strdup(text_or(json_string(json, "web_url"), ""));
	issue->assignees = forge_client_names(json_get(json, "assignees"), "username");
	issue->assignee_ids = forge_client_names(json_get(json, "assignees"), "id");
	issue->moved = json_get(json, "moved_to_id") != NULL;
}

static cJSON *label_list(char **names)
{
	g_autofree char *joined = g_strjoinv(",", names);

	return cJSON_CreateString(joined);
}

static bool update(struct forge_client *client, struct issue **issue,
		   const struct issue_patch *patch, GError **err)
{
	static const char *const events[] = { [ISSUE_CLOSE] = "close", [ISSUE_REOPEN] = "reopen" };
	g_autoptr(cJSON) fields = json_object("title", patch->title, "description", patch->body,
					      "state_event", events[patch->state], NULL);

	if (*patch->add_labels)
		json_set(fields, "add_labels", label_list(patch->add_labels));
	if (*patch->remove_labels)
		json_set(fields, "remove_labels", label_list(patch->remove_labels));
	if (!fields->child)
		return true;
	return issue_api_change(client, "PUT", issue, fields, err);
}

static gint64 find_user(struct forge_client *client, const char *login, GError **err)
{
	g_autofree char *escaped = g_uri_escape_string(login, NULL, FALSE);
	g_autofree char *url =
		g_strdup_printf("%s/users?username=%s", client->repository->api, escaped);
	g_autoptr(cJSON) users = forge_client_call(client, "GET", url, NULL, err);
	if (!users)
		return 0;
	const gint64 id = json_int(users->child, "id", 0);
	if (!id)
		error_set(err, ERR_FAILED, "'%s' cannot be assigned: %s has no such user", login,
			  client->repository->host);
	return id;
}

/* The fields that keep the present assignees except `former`, and add `added` unless that is 0. */
static cJSON *assignee_fields(const struct issue *issue, const char *former, gint64 added)
{
	cJSON *fields = cJSON_CreateObject();

	for (size_t i = 0; issue->assignees[i] && issue->assignee_ids[i]; i++)
		if (!text_same_folded(issue->assignees[i], former))
			json_push(fields, "assignee_ids",
				  cJSON_CreateNumber(g_ascii_strtod(issue->assignee_ids[i], NULL)));
	if (added || !fields->child)
		json_push(fields, "assignee_ids", cJSON_CreateNumber((double)added));
	return fields;
}

/*
 * Other people come first, since GitLab may keep only the first id. It may also drop the new one
 * silently, and then the former assignee is put back.
 */
static bool assign(struct forge_client *client, struct issue **issue, const char *login,
		   const char *former, GError **err)
{
	const bool adding = *login && !names_have((*issue)->assignees, login);
	const bool replacing = names_have((*issue)->assignees, former);
	gint64 id = 0;

	if (adding) {
		id = find_user(client, login, err);
		if (!id)
			return false;
	}
	g_autoptr(cJSON) before = assignee_fields(*issue, "", 0);
	g_autoptr(cJSON) fields = assignee_fields(*issue, former, id);

	if (!issue_api_change(client, "PUT", issue, fields, err))
		return false;
	if (!adding || names_have((*issue)->assignees, login))
		return true;
	const bool former_removed = replacing && !names_have((*issue)->assignees, former);
	if (former_removed && !issue_api_change(client, "PUT", issue, before, err))
		return false;
	return fail(err, ERR_FAILED,
		    "'%s' cannot be assigned: the user or the token lacks access to %s, or its "
		    "issues take only one assignee",
		    login, client->repository->repo);
}

const struct provider gitlab_provider = {
	.name = "gitlab",
	.title = "GitLab",
	.public_api = "https://gitlab.com/api/v4",
	.token_env = "GITLAB_TOKEN",
	.repo_pattern = "^[A-Za-z0-9_.+-]+(/[A-Za-z0-9_.+-]+)*\\z",
	.required_path = "/api/v4",
	.headers = { "Accept: application/json" },
	.body_name = "description",
	.assignees_name = "assignee_ids",
	.all_query = "state=all&order_by=updated_at&sort=desc",
	.open_query = "state=opened&issue_type=issue&order_by=created_at&sort=asc",
	.max_title = 255,
	.max_body_chars = 1 << 20,
	.max_body_bytes = 1 << 20,
	.runs_commands = true,
	.label_rule = "GitLab's labels hold " G_STRINGIFY(MAX_LABEL) " characters and no comma",
	.label_fits = label_fits,
	.issues_url = issues_url,
	.read = read_issue,
	.labels = label_list,
	.update = update,
	.assign = assign,
};
