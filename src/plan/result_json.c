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
		const cJSON *renamed = json_get(item, "renamed");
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
			.rename = { (char *)json_string(renamed, "from"),
				    read_count(renamed, "added"), read_count(renamed, "removed") },
		};
		file_changes_add(changes, &borrowed);
	}
	return changes;
}

static cJSON *rename_json(const struct file_rename *rename)
{
	cJSON *json = json_object("from", rename->from, NULL);

	json_set_int(json, "added", rename->added);
	json_set_int(json, "removed", rename->removed);
	return json;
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
	if (change->rename.from)
		json_set(json, "renamed", rename_json(&change->rename));
	return json;
}

static cJSON *file_changes_json(const struct file_changes *changes)
{
	cJSON *list = cJSON_CreateArray();

	for (guint i = 0; i < changes->count; i++)
		cJSON_AddItemToArray(list, file_change_json(&changes->items[i]));
	return list;
}

static enum check_ending read_ending(const cJSON *object, const char *name)
{
	if (!json_has(object, name))
		return CHECK_NOT_RUN;
	return json_bool(object, name, false) ? CHECK_PASSED : CHECK_FAILED;
}

static void write_ending(cJSON *object, const char *name, enum check_ending ending)
{
	if (ending != CHECK_NOT_RUN)
		json_set_bool(object, name, ending == CHECK_PASSED);
}

static struct check check_from_json(const cJSON *json)
{
	return (struct check){ .command = copy_string(json, "command"),
			       .outcome = copy_string(json, "outcome"),
			       .output = copy_string(json, "output"),
			       .passed = json_bool(json, "pass", false),
			       .of_project = json_bool(json, "project", false),
			       .boundary = copy_string(json, "boundary"),
			       .before = read_ending(json, "passedBefore"),
			       .new_tests = read_ending(json, "newTestsPassedBefore"),
			       .old_tests = read_ending(json, "oldTestsPass") };
}

static cJSON *check_json(const struct check *check, enum boundaries boundaries)
{
	cJSON *json = json_object("command", check->command, "outcome", check->outcome, "output",
				  check->output, NULL);

	json_set_bool(json, "pass", check->passed);
	if (check->of_project)
		json_set_bool(json, "project", true);
	if (boundaries == WITH_BOUNDARIES)
		json_set_string(json, "boundary", check->boundary);
	write_ending(json, "passedBefore", check->before);
	write_ending(json, "newTestsPassedBefore", check->new_tests);
	write_ending(json, "oldTestsPass", check->old_tests);
	return json;
}

static struct checks *checks_from_json(const cJSON *object)
{
	if (!json_has(object, "checks"))
		return NULL;

	struct checks *checks = checks_new();
	const cJSON *item;
	cJSON_ArrayForEach(item, json_get(object, "checks"))
		checks_add(checks, check_from_json(item));
	/* A concern of a cause that is not known must still keep the result from landing. */
	cJSON_ArrayForEach(item, json_get(object, "needsPerson")) {
		const int cause = text_index(json_string(item, "cause"), concern_cause_names);
		checks_add_concern(checks, cause < 0 ? CONCERN_DOUBT : (enum concern_cause)cause,
				   text_or(json_string(item, "text"), ""));
	}
	return checks;
}

void checks_add_to_json(const struct checks *checks, enum boundaries boundaries, cJSON *object)
{
	cJSON *list = cJSON_CreateArray();

	for (guint i = 0; i < checks->count; i++)
		cJSON_AddItemToArray(list, check_json(&checks->items[i], boundaries));
	json_set(object, "checks", list);
	for (guint i = 0; i < checks->concern_count; i++) {
		const struct concern *concern = &checks->concerns[i];
		json_push(object, "needsPerson",
			  json_object("cause", concern_cause_names[concern->cause], "text",
				      concern->text, NULL));
	}
}

struct uncommitted uncommitted_from_json(const cJSON *object)
{
	return (struct uncommitted){ .paths = copy_texts(object, "uncommitted"),
				     .count = read_count(object, "uncommittedCount"),
				     .as_committed = copy_texts(object, "checkedAsCommitted") };
}

void uncommitted_add_to_json(const struct uncommitted *uncommitted, cJSON *object)
{
	if (uncommitted->paths)
		json_set(object, "uncommitted", json_from_texts(text_list(uncommitted->paths)));
	if (uncommitted->count)
		json_set_int(object, "uncommittedCount", uncommitted->count);
	if (uncommitted->as_committed)
		json_set(object, "checkedAsCommitted",
			 json_from_texts(text_list(uncommitted->as_committed)));
}

struct result result_from_json(const cJSON *object)
{
	return (struct result){
		.at = json_int(object, "at", 0),
		.report = report_from_json(json_get(object, "report")),
		.boundary = copy_string(object, "boundary"),
		.base = copy_string(object, "base"),
		.tree = copy_string(object, "tree"),
		.files = file_changes_from_json(json_get(object, "files")),
		.ignored = copy_texts(object, "ignored"),
		.checks = checks_from_json(object),
		.verified = copy_string(object, "verified"),
		.uncommitted = uncommitted_from_json(object),
		.plan_rev = copy_string(object, "rev"),
		.answers_goal = json_bool(object, "answersGoal", false),
	};
}

/* The time is not written here, because it is that of the record which holds the result. */
void result_add_to_json(const struct result *result, cJSON *object)
{
	json_set_string(object, "rev", result->plan_rev);
	if (result->answers_goal)
		json_set_bool(object, "answersGoal", true);
	json_set_string(object, "base", result->base);
	json_set_string(object, "tree", result->tree);
	if (result->files)
		json_set(object, "files", file_changes_json(result->files));
	if (result->ignored)
		json_set(object, "ignored", json_from_texts(text_list(result->ignored)));
	json_set(object, "report", report_json(result->report));
	json_set_string(object, "boundary", result->boundary);
	uncommitted_add_to_json(&result->uncommitted, object);
	if (result->checks)
		checks_add_to_json(result->checks, WITH_BOUNDARIES, object);
	json_set_string(object, "verified", result->verified);
}
