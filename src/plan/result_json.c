#include "plan/result_json.h"

#include "base/text.h"

static char *copy_string(const cJSON *object, const char *name)
{
	return g_strdup(json_string(object, name));
}

/* NULL if the member is absent, which is not the same as an empty list. */
static char **copy_texts(const cJSON *object, const char *name)
{
	const cJSON *list = json_get(object, name);

	return list ? json_texts(list) : NULL;
}

static int read_count(const cJSON *object, const char *name)
{
	const gint64 count = json_int(object, name, 0);

	return (int)CLAMP(count, 0, G_MAXINT);
}

static struct file_changes *file_changes_from_json(const cJSON *list)
{
	if (!list)
		return NULL;

	struct file_changes *changes = file_changes_new();
	const cJSON *item;
	cJSON_ArrayForEach(item, list) {
		const struct file_change borrowed = {
			.path = (char *)text_or(json_string(item, "path"), "?"),
			.kind = file_change_kind_parse(json_string(item, "status")),
			.old_mode = file_change_mode_parse(json_string(item, "oldMode")),
			.mode = file_change_mode_parse(json_string(item, "mode")),
			.old_blob = (char *)json_string(item, "oldBlob"),
			.blob = (char *)json_string(item, "blob"),
			.added = read_count(item, "added"),
			.removed = read_count(item, "removed"),
			.binary = json_bool(item, "binary", false),
		};
		file_changes_add(changes, &borrowed);
	}
	return changes;
}

cJSON *file_change_json(const struct file_change *change)
{
	const char letter[] = { (char)change->kind, '\0' };
	g_autofree char *old_mode = g_strdup_printf("%06o", change->old_mode);
	g_autofree char *mode = g_strdup_printf("%06o", change->mode);
	cJSON *json =
		json_object("path", change->path, "status", letter, "oldMode", old_mode, "mode",
			    mode, "oldBlob", change->old_blob, "blob", change->blob, NULL);

	if (change->binary)
		json_set_bool(json, "binary", true);
	json_set_int(json, "added", change->added);
	json_set_int(json, "removed", change->removed);
	return json;
}

static cJSON *file_changes_json(const struct file_changes *changes)
{
	cJSON *list = cJSON_CreateArray();

	for (guint i = 0; i < changes->count; i++)
		cJSON_AddItemToArray(list, file_change_json(&changes->items[i]));
	return list;
}

static struct checks *checks_from_json(const cJSON *list)
{
	if (!list)
		return NULL;

	struct checks *checks = checks_new();
	const cJSON *item;
	cJSON_ArrayForEach(item, list)
		checks_add(checks, (struct check){ .command = copy_string(item, "command"),
						   .outcome = copy_string(item, "outcome"),
						   .output = copy_string(item, "output"),
						   .passed = json_bool(item, "pass", false) });
	return checks;
}

cJSON *checks_json(const struct checks *checks)
{
	cJSON *list = cJSON_CreateArray();

	for (guint i = 0; i < checks->count; i++) {
		const struct check *check = &checks->items[i];
		cJSON *json = json_object("command", check->command, "outcome", check->outcome,
					  "output", check->output, NULL);
		json_set_bool(json, "pass", check->passed);
		cJSON_AddItemToArray(list, json);
	}
	return list;
}

struct uncommitted uncommitted_from_json(const cJSON *object)
{
	return (struct uncommitted){ .paths = copy_texts(object, "uncommitted"),
				     .count = read_count(object, "uncommittedCount") };
}

void uncommitted_add_to_json(const struct uncommitted *uncommitted, cJSON *object)
{
	if (uncommitted->paths)
		json_set(object, "uncommitted", json_from_texts(text_list(uncommitted->paths)));
	if (uncommitted->count)
		json_set_int(object, "uncommittedCount", uncommitted->count);
}

struct result result_from_json(const cJSON *object)
{
	return (struct result){
		.at = json_int(object, "at", 0),
		.report = report_from_json(json_get(object, "report")),
		.base = copy_string(object, "base"),
		.tree = copy_string(object, "tree"),
		.files = file_changes_from_json(json_get(object, "files")),
		.ignored = copy_texts(object, "ignored"),
		.checks = checks_from_json(json_get(object, "checks")),
		.verified = copy_string(object, "verified"),
		.uncommitted = uncommitted_from_json(object),
		.plan_rev = copy_string(object, "rev"),
	};
}

/* The time is not written here, because it is that of the record which holds the result. */
void result_add_to_json(const struct result *result, cJSON *object)
{
	json_set_string(object, "rev", result->plan_rev);
	json_set_string(object, "base", result->base);
	json_set_string(object, "tree", result->tree);
	if (result->files)
		json_set(object, "files", file_changes_json(result->files));
	if (result->ignored)
		json_set(object, "ignored", json_from_texts(text_list(result->ignored)));
	json_set(object, "report", report_json(result->report));
	uncommitted_add_to_json(&result->uncommitted, object);
	if (result->checks)
		json_set(object, "checks", checks_json(result->checks));
	json_set_string(object, "verified", result->verified);
}
