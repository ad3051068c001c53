#include "forge/issue_api.h"

#include "base/clock.h"
#include "base/text.h"
#include "forge/provider.h"

static struct issue *read_issue(const struct forge_client *client, const cJSON *json, GError **err)
{
	const struct provider *provider = client->repository->provider;
	g_autoptr(Issue) issue = g_new(struct issue, 1);

	*issue = (struct issue){
		.id = json_int(json, "id", 0),
		.title = g_strdup(json_string(json, "title")),
		.body = g_strdup(text_or(json_string(json, provider->body_name), "")),
		.labels = forge_client_names(json_get(json, "labels"), "name"),
		.closed = text_is(json_string(json, "state"), "closed"),
	};
	provider->read(issue, json);
	if (issue->number <= 0 || !issue->title ||
	    !clock_parse(text_or(json_string(json, "updated_at"), ""), &issue->updated))
		return fail_null(err, ERR_FAILED,
				 "%s did not answer with a %s issue; check sync.baseUrl",
				 client->issues, provider->title);
	return g_steal_pointer(&issue);
}

char *issue_api_url(const struct forge_client *client, gint64 number, const char *rest)
{
	return g_strdup_printf("%s/%" G_GINT64_FORMAT "%s", client->issues, number, rest);
}

struct issue *issue_api_get(struct forge_client *client, gint64 number, GError **err)
{
	g_autofree char *url = issue_api_url(client, number, "");
	g_autoptr(cJSON) json = forge_client_call(client, "GET", url, NULL, err);

	if (!json)
		return NULL;
	return read_issue(client, json, err);
}

struct issue *issue_api_create(struct forge_client *client, const char *title, const char *body,
			       char **labels, GError **err)
{
	const struct provider *provider = client->repository->provider;
	g_autoptr(cJSON) fields = json_object("title", title, provider->body_name, body, NULL);

	json_set(fields, "labels", provider->labels(labels));
	g_autoptr(cJSON) json = forge_client_post_once(client, client->issues, fields, err);
	if (!json)
		return NULL;
	return read_issue(client, json, err);
}

static bool take_answer(const struct forge_client *client, struct issue **issue, const cJSON *json,
			GError **err)
{
	struct issue *changed = read_issue(client, json, err);

	if (!changed)
		return false;
	issue_free(*issue);
	*issue = changed;
	return true;
}

struct issue_change {
	struct forge_replacement replacement;
	const struct forge_client *client;
	struct issue **issue;
	const cJSON *fields;
	bool sets_title, sets_body, sets_assignees;
};

static bool would_replace_edit(const struct issue_change *change, const struct issue *seen)
{
	const struct issue *now = *change->issue;

	if (change->sets_title && !text_is(seen->title, now->title))
		return true;
	if (change->sets_body && !text_is(seen->body, now->body))
		return true;
	return change->sets_assignees &&
	       !g_strv_equal(text_list(seen->assignees), text_list(now->assignees));
}

static cJSON *fields_unless_edited(const struct forge_replacement *replacement,
				   const cJSON *present, GError **err)
{
	const struct issue_change *change = (const struct issue_change *)replacement;
	g_autoptr(Issue) seen = issue_copy(*change->issue);

	if (!take_answer(change->client, change->issue, present, err))
		return NULL;
	if (would_replace_edit(change, seen))
		return fail_null(err, ERR_CONFLICT, "somebody is editing the issue; sync again");
	return cJSON_Duplicate(change->fields, true);
}

bool issue_api_change(struct forge_client *client, const char *method, struct issue **issue,
		      const cJSON *fields, GError **err)
{
	const struct provider *provider = client->repository->provider;
	g_autofree char *url = issue_api_url(client, (*issue)->number, "");
	const struct issue_change change = {
		.replacement = { method, url, fields_unless_edited },
		.client = client,
		.issue = issue,
		.fields = fields,
		.sets_title = json_has(fields, "title"),
		.sets_body = json_has(fields, provider->body_name),
		.sets_assignees = json_has(fields, provider->assignees_name),
	};
	g_autoptr(cJSON) json = NULL;

	if (change.sets_title || change.sets_body || change.sets_assignees)
		json = forge_client_replace(client, &change.replacement, err);
	else
		json = forge_client_call(client, method, url, fields, err);
	return json && take_answer(client, issue, json, err);
}

char *issue_api_list_url(const struct forge_client *client, const char *query)
{
	return g_strdup_printf("%s?%s&per_page=%d", client->issues, query, FORGE_PAGE_SIZE);
}

GPtrArray *issue_api_page(struct forge_client *client, char **url, GError **err)
{
	g_autoptr(GPtrArray) issues = g_ptr_array_new_with_free_func((GDestroyNotify)issue_free);
	g_auto(ForgePage) page = { 0 };

	if (!forge_client_fetch(client, *url, NULL, &page, err))
		return NULL;
	if (!cJSON_IsArray(page.json) || text_is(page.next, *url))
		return fail_null(err, ERR_FAILED, "%s is no page of a list of issues", *url);
	for (const cJSON *item = page.json->child; item; item = item->next) {
		struct issue *issue = read_issue(client, item, err);
		if (!issue)
			return NULL;
		g_ptr_array_add(issues, issue);
	}
	text_take(url, g_steal_pointer(&page.next));
	return g_steal_pointer(&issues);
}
