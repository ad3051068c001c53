/* How issues are read and written on GitHub. */
#include "forge/provider.h"

#include "base/text.h"
#include "forge/issue_api.h"

#define MAX_LABEL 50

static bool label_fits(const char *name)
{
	return g_utf8_strlen(name, -1) <= MAX_LABEL;
}

static char *issues_url(const struct forge_repository *repository)
{
	return g_strdup_printf("%s/repos/%s/issues", repository->api, repository->repo);
}

static void read_issue(struct issue *issue, const cJSON *json)
{
	issue->number = json_int(json, "number", 0);
	issue->url = g_strdup(text_or(json_string(json, "html_url"), ""));
	issue->assignees = forge_client_names(json_get(json, "assignees"), "login");
	issue->pull_request = json_get(json, "pull_request") != NULL;
}

static cJSON *label_list(char **names)
{
	return json_from_texts(text_list(names));
}

static bool add_labels(struct forge_client *client, struct issue *issue, char **names, GError **err)
{
	g_autofree char *url = issue_api_url(client, issue->number, "/labels");
	g_autoptr(cJSON) fields = cJSON_CreateObject();

	json_set(fields, "labels", label_list(names));
	g_autoptr(cJSON) labels = forge_client_call(client, "POST", url, fields, err);
	if (!labels)
		return false;
	g_strfreev(issue->labels);
	issue->labels = forge_client_names(labels, "name");
	return true;
}

static bool remove_label(struct forge_client *client, struct issue *issue, char *name, GError **err)
{
	g_autofree char *escaped = g_uri_escape_string(name, NULL, FALSE);
	g_autofree char *rest = g_strconcat("/labels/", escaped, NULL);
	g_autofree char *url = issue_api_url(client, issue->number, rest);
	g_autoptr(cJSON) labels = forge_client_call(client, "DELETE", url, NULL, err);

	if (!labels && client->status != 404)
		return false;
	g_clear_error(err);
	g_auto(GStrv) before = issue->labels;
	if (labels)
		issue->labels = forge_client_names(labels, "name");
	else
		issue->labels = names_without(before, (char *[]){ name, NULL });
	return true;
}

static bool change_fields(struct forge_client *client, struct issue **issue,
			  const struct issue_patch *patch, GError **err)
{
	static const char *const states[] = { [ISSUE_CLOSE] = "closed", [ISSUE_REOPEN] = "open" };
	g_autoptr(cJSON) fields = json_object("title", patch->title, "body", patch->body, "state",
					      states[patch->state], NULL);

	if (!fields->child)
		return true;
	return issue_api_change(client, "PATCH", issue, fields, err);
}

/*
 * Labels are added first and removed last, so that the issue never lacks a status in between. An
 * author who may not set labels can still change the other fields.
 */
static bool update(struct forge_client *client, struct issue **issue,
		   const struct issue_patch *patch, GError **err)
{
	g_autoptr(GError) refusal = NULL;

	if (*patch->add_labels)
		add_labels(client, *issue, patch->add_labels, &refusal);
	if (refusal) {
		if (client->status / 100 == 4)
			change_fields(client, issue, patch, NULL);
		g_propagate_error(err, g_steal_pointer(&refusal));
		return false;
	}
	if (!change_fields(client, issue, patch, err))
		return false;
	for (char **name = patch->remove_labels; *name; name++)
		if (!remove_label(client, *issue, *name, err))
			return false;
	return true;
}

static bool refuse_assignee(const struct forge_client *client, const char *login, GError **err)
{
	return fail(err, ERR_FAILED, "'%s' cannot be assigned in %s; use a collaborator's login",
		    login, client->repository->repo);
}

static bool check_assignable(struct forge_client *client, const char *login, GError **err)
{
	const struct forge_repository *repository = client->repository;

	if (!g_ascii_isalnum(*login))
		return refuse_assignee(client, login, err);
	g_autofree char *escaped = g_uri_escape_string(login, NULL, FALSE);
	g_autofree char *url = g_strdup_printf("%s/repos/%s/assignees/%s", repository->api,
					       repository->repo, escaped);
	g_autoptr(cJSON) answer = forge_client_call(client, "GET", url, NULL, err);
	if (answer)
		return true;
	if (client->status != 404)
		return false;
	g_clear_error(err);
	return refuse_assignee(client, login, err);
}

static bool assign(struct forge_client *client, struct issue **issue, const char *login,
		   const char *former, GError **err)
{
	g_auto(GStrv) names =
		names_without((*issue)->assignees, (char *[]){ (char *)former, NULL });
	g_autoptr(cJSON) fields = cJSON_CreateObject();

	if (*login && !check_assignable(client, login, err))
		return false;
	if (*login)
		names_add(&names, login);
	json_set(fields, "assignees", json_from_texts(text_list(names)));
	return issue_api_change(client, "PATCH", issue, fields, err);
}

/* The edits have the newest first, and each `diff` is the whole body after its edit. */
static void read_replaced(struct forge_client *client, const struct issue *issue,
			  struct issue *earlier)
{
	g_autoptr(cJSON) repository = forge_client_query(
		client, issue->number,
		"issue(number: $number) { userContentEdits(first: 2) { nodes { diff deletedAt } } "
		"timelineItems(last: 1, itemTypes: [RENAMED_TITLE_EVENT]) "
		"{ nodes { ... on RenamedTitleEvent { previousTitle currentTitle } } } }",
		NULL);
	const cJSON *history = json_get(repository, "issue");
	const cJSON *edits = json_get(json_get(history, "userContentEdits"), "nodes");
	const cJSON *renames = json_get(json_get(history, "timelineItems"), "nodes");
	const cJSON *last_rename = cJSON_GetArrayItem(renames, 0);
	const cJSON *last_edit = cJSON_GetArrayItem(edits, 0);
	const cJSON *edit_before = cJSON_GetArrayItem(edits, 1);
	const char *title = json_string(last_rename, "previousTitle");
	const char *body = json_string(edit_before, "diff");

	if (title && text_is(json_string(last_rename, "currentTitle"), issue->title))
		text_take(&earlier->title, g_strdup(title));
	if (body && !json_string(edit_before, "deletedAt") &&
	    text_is(json_string(last_edit, "diff"), issue->body))
		text_take(&earlier->body, g_strdup(body));
}

const struct provider github_provider = {
	.name = "github",
	.title = "GitHub",
	.public_api = "https://api.github.com",
	.token_env = "GITHUB_TOKEN",
	.repo_pattern = "^[A-Za-z0-9_.-]+/[A-Za-z0-9_.-]+\\z",
	.headers = { "Accept: application/vnd.github+json", "X-GitHub-Api-Version: 2022-11-28" },
	.body_name = "body",
	.assignees_name = "assignees",
	.all_query = "state=all&sort=updated&direction=desc",
	.open_query = "state=open&sort=created&direction=asc",
	.max_title = 256,
	.max_body_chars = 65536,
	.max_body_bytes = 262144,
	.label_rule = "GitHub's labels hold " G_STRINGIFY(MAX_LABEL) " characters",
	.label_fits = label_fits,
	.issues_url = issues_url,
	.read = read_issue,
	.labels = label_list,
	.update = update,
	.assign = assign,
	.read_replaced = read_replaced,
};
