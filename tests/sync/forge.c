#include "tests/sync/forge.h"

#include "base/clock.h"
#include "base/text.h"

const char *const forge_users[] = { "alice", "bob", "carol", "outsider", NULL };

bool forge_can_assign(const char *login)
{
	return text_index(login, forge_users) >= 0 && !text_is(login, "outsider");
}

bool forge_flag(const struct mock_forge *forge, const char *name)
{
	return json_bool(forge->settings, name, false);
}

void forge_touch(const struct mock_forge *forge, struct mock_issue *issue)
{
	issue->updated = clock_now() + json_int(forge->settings, "skew", 0);
}

struct mock_issue *forge_add(struct mock_forge *forge)
{
	struct mock_issue *issue = g_new(struct mock_issue, 1);

	*issue = (struct mock_issue){
		.number = forge->issues->len + 1,
		.title = g_strdup_printf("Issue %u", forge->issues->len + 1),
		.labels = g_ptr_array_new_with_free_func(g_free),
		.assignees = g_ptr_array_new_with_free_func(g_free),
		.unlisted = forge_flag(forge, "lag"),
	};
	g_ptr_array_add(forge->issues, issue);
	forge_touch(forge, issue);
	return issue;
}

void mock_issue_free(void *data)
{
	struct mock_issue *issue = data;

	g_free(issue->title);
	g_free(issue->body);
	g_free(issue->former_title);
	g_free(issue->former_body);
	g_ptr_array_unref(issue->labels);
	g_ptr_array_unref(issue->assignees);
	g_free(issue);
}

struct mock_issue *forge_find(const struct mock_forge *forge, const char *number)
{
	gint64 n;

	if (!g_ascii_string_to_signed(number, 10, 0, forge->issues->len, &n, NULL) || n == 0)
		return NULL;
	return forge->issues->pdata[n - 1];
}

void answer_json(struct mock_answer *answer, int status, cJSON *body)
{
	answer->status = status;
	json_append(answer->body, body);
	cJSON_Delete(body);
}

void answer_message(struct mock_answer *answer, int status, const char *message)
{
	answer_json(answer, status, json_object("message", message, NULL));
}

static gboolean same_name(const void *a, const void *b)
{
	return text_same_folded(a, b);
}

void set_add(GPtrArray *set, const char *name)
{
	if (!g_ptr_array_find_with_equal_func(set, name, same_name, NULL))
		g_ptr_array_add(set, g_strdup(name));
}

bool set_remove(GPtrArray *set, const char *name)
{
	guint place;
	const bool found = g_ptr_array_find_with_equal_func(set, name, same_name, &place);

	if (found)
		g_ptr_array_remove_index(set, place);
	return found;
}

void set_replace(GPtrArray *set, const cJSON *list)
{
	if (!list)
		return;
	g_ptr_array_set_size(set, 0);
	for (const cJSON *item = list->child; item; item = item->next)
		set_add(set, item->valuestring);
}

cJSON *set_json(const GPtrArray *set, const char *member)
{
	cJSON *list = cJSON_CreateArray();

	for (guint i = 0; i < set->len; i++) {
		if (member)
			cJSON_AddItemToArray(list, json_object(member, set->pdata[i], NULL));
		else
			cJSON_AddItemToArray(list, cJSON_CreateString(set->pdata[i]));
	}
	return list;
}

static int by_update(const void *a, const void *b)
{
	const gint64 first = (*(struct mock_issue *const *)a)->updated;
	const gint64 second = (*(struct mock_issue *const *)b)->updated;

	if (first == second)
		return 0;
	return first < second ? -1 : 1;
}

guint forge_query_number(const struct mock_request *request, const char *name, int fallback)
{
	const char *text = g_hash_table_lookup(request->query, name);

	if (!text)
		return (guint)fallback;
	return (guint)g_ascii_strtoull(text, NULL, 10);
}

void forge_link_next(const struct mock_forge *forge, const struct mock_listing *listing,
		     const struct mock_request *request, guint page, struct mock_answer *answer)
{
	g_autoptr(GList) names = g_hash_table_get_keys(request->query);

	g_string_append_printf(answer->headers, "Link: <%s/first>; rel=\"first\", <%s%s?%s=%u",
			       forge->origin,
			       text_or(json_string(forge->settings, "nextOrigin"), forge->origin),
			       listing->path, listing->page_name, page + 1);
	for (const GList *name = names; name; name = name->next)
		if (!text_is(name->data, listing->page_name))
			g_string_append_printf(
				answer->headers, "&%s=%s", (const char *)name->data,
				(const char *)g_hash_table_lookup(request->query, name->data));
	g_string_append(answer->headers, ">; rel=\"next\"\r\n");
}

static bool is_listed(const struct mock_forge *forge, const struct mock_listing *listing,
		      const struct mock_issue *issue)
{
	if (issue->deleted || (issue->unlisted && forge_flag(forge, "lag")))
		return false;
	if (issue->closed)
		return listing->closed;
	return listing->open;
}

void forge_list(const struct mock_forge *forge, const struct mock_listing *listing,
		const struct mock_request *request, struct mock_answer *answer)
{
	const guint size = MIN(forge_query_number(request, "per_page", listing->default_size), 100);
	const guint page = forge_query_number(request, listing->page_name, 1);
	g_autoptr(GPtrArray) found = g_ptr_array_new();
	cJSON *list = cJSON_CreateArray();

	for (guint i = 0; i < forge->issues->len; i++) {
		struct mock_issue *issue = forge->issues->pdata[i];
		if (is_listed(forge, listing, issue))
			g_ptr_array_add(found, issue);
	}
	if (listing->by_update)
		g_ptr_array_sort(found, by_update);
	for (guint i = (page - 1) * size; i < MIN(page * size, found->len); i++) {
		const guint index = listing->ascending ? i : found->len - 1 - i;
		cJSON_AddItemToArray(list, listing->show(forge, found->pdata[index]));
	}
	if (page * size < found->len)
		forge_link_next(forge, listing, request, page, answer);
	answer_json(answer, 200, list);
}

static void set_text(char **text, char **former, const char *value)
{
	if (!value || text_is(value, *text))
		return;
	text_take(former, *text);
	*text = g_strdup(value);
}

void forge_set_texts(struct mock_issue *issue, const cJSON *fields)
{
	set_text(&issue->title, &issue->former_title, json_string(fields, "title"));
	set_text(&issue->body, &issue->former_body, json_string(fields, "body"));
}

static void edit(const struct mock_forge *forge, struct mock_issue *issue, const cJSON *fields)
{
	forge_set_texts(issue, fields);
	set_replace(issue->labels, json_get(fields, "labels"));
	set_replace(issue->assignees, json_get(fields, "assignees"));
	if (json_has(fields, "label"))
		set_add(issue->labels, json_string(fields, "label"));
	if (json_has(fields, "unlabel"))
		set_remove(issue->labels, json_string(fields, "unlabel"));
	issue->closed = json_bool(fields, "closed", issue->closed);
	issue->pull_request = json_bool(fields, "pullRequest", issue->pull_request);
	issue->deleted = json_bool(fields, "deleted", issue->deleted);
	issue->moved = json_bool(fields, "moved", issue->moved);
	forge_touch(forge, issue);
}

void forge_control(struct mock_forge *forge, const cJSON *order)
{
	g_autofree char *number = json_text(json_get(order, "number"));

	json_merge(forge->settings, json_get(order, "set"));
	for (gint64 i = 0; json_has(order, "add") && i < json_int(order, "count", 1); i++)
		edit(forge, forge_add(forge), json_get(order, "add"));
	if (number)
		edit(forge, forge_find(forge, number), json_get(order, "edit"));
}

cJSON *forge_dump(const struct mock_forge *forge)
{
	cJSON *list = cJSON_CreateArray();

	for (guint i = 0; i < forge->issues->len; i++) {
		const struct mock_issue *issue = forge->issues->pdata[i];
		cJSON *json = json_object("title", issue->title, "body", issue->body, NULL);
		json_set(json, "labels", set_json(issue->labels, NULL));
		json_set(json, "assignees", set_json(issue->assignees, NULL));
		json_set_bool(json, "closed", issue->closed);
		cJSON_AddItemToArray(list, json);
	}
	return list;
}
