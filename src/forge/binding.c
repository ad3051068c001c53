#include "forge/binding.h"

#include "base/text.h"

const char *const binding_step_names[] = { "in step", "not synced", "issue gone", NULL };

/* The task's `remote` if we wrote it; else NULL. */
static cJSON *own_remote(const struct task *task)
{
	if (!task->remote)
		return NULL;
	g_autoptr(cJSON) json = json_parse(span_of(task->remote), NULL);
	if (!text_is(json_string(json, "tool"), PACKAGE_NAME) || json_int(json, "number", 0) <= 0)
		return NULL;
	return g_steal_pointer(&json);
}

bool binding_read(struct binding *binding, const struct task *task)
{
	g_autoptr(cJSON) json = own_remote(task);

	if (!json)
		return false;
	const char *url = text_or(json_string(json, "url"), "");
	if (!g_str_has_prefix(url, "https://") && !g_str_has_prefix(url, "http://"))
		url = "";
	*binding = (struct binding){
		.host = g_strdup(text_or(json_string(json, "host"), "")),
		.repo = g_strdup(text_or(json_string(json, "repo"), "")),
		.url = g_strdup(url),
		.number = json_int(json, "number", 0),
		.id = json_int(json, "id", 0),
		.gone = json_bool(json, "gone", false),
	};
	synced_fields_of_json(&binding->base, json_get(json, "synced"));
	return true;
}

enum binding_step binding_step(const struct binding *binding, const struct task *task)
{
	g_auto(SyncedFields) fields = { 0 };
	g_auto(SyncedFields) marks = { 0 };

	if (binding->gone)
		return BINDING_GONE;
	synced_fields_of_task(&fields, task);
	synced_fields_marks(&marks, &fields);
	if (synced_fields_differences(&marks, &binding->base))
		return BINDING_AHEAD;
	return BINDING_IN_STEP;
}

void binding_clear(struct binding *binding)
{
	g_free(binding->host);
	g_free(binding->repo);
	g_free(binding->url);
	synced_fields_clear(&binding->base);
	*binding = (struct binding){ 0 };
}

cJSON *binding_json(const struct binding *binding, const struct task *task)
{
	cJSON *json = own_remote(task);

	if (!json)
		json = json_object("tool", PACKAGE_NAME, NULL);
	json_set_string(json, "host", binding->host);
	json_set_string(json, "repo", binding->repo);
	json_set_int(json, "number", binding->number);
	json_set_int(json, "id", binding->id);
	json_set_string(json, "url", binding->url);
	json_set(json, "synced", synced_fields_json(&binding->base));
	if (binding->gone)
		json_set_bool(json, "gone", true);
	else
		json_set(json, "gone", NULL);
	return json;
}

char *binding_key(const struct task *task)
{
	g_autofree char *identity = g_strjoin("\n", text_or(*task->former_ids, task->id),
					      text_or(task->created_at, task->title), NULL);
	g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, identity, -1);

	return g_strndup(hash, 20);
}
