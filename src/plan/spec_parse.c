#include "plan/spec_parse.h"

#include "base/text.h"
#include "plan/plan.h"
#include "plan/scope.h"

const struct task_field task_fields[] = {
	{ "id", FIELD_TEXT },
	{ "key", FIELD_TEXT },
	{ "createdAt", FIELD_TEXT },
	{ "title", FIELD_TEXT },
	{ "role", FIELD_TEXT },
	{ "dependsOn", FIELD_TEXTS, "after", STYLE_IDS },
	{ "waitsFor", FIELD_TEXTS, "waits for", STYLE_IDS },
	{ "prompt", FIELD_TEXT, "prompt" },
	{ "goal", FIELD_TEXT },
	{ "notes", FIELD_TEXT, "notes" },
	{ "run", FIELD_TEXT, "runs", STYLE_COMMAND },
	{ "readOnly", FIELD_FLAG },
	{ "writeScopes", FIELD_TEXTS, "writes", STYLE_PATHS },
	{ "boundary", FIELD_TEXT, "boundary" },
	{ "inputs", FIELD_TEXT, "inputs" },
	{ "deliverables", FIELD_TEXT, "delivers" },
	{ "acceptance", FIELD_TEXTS, "criteria" },
	{ "verify", FIELD_TEXTS, "verify", STYLE_COMMAND },
	{ "rules", FIELD_TEXTS, "rules", STYLE_IDS },
	{ "kbLevels", FIELD_TEXTS, "levels", STYLE_IDS },
	{ "network", FIELD_FLAG },
	{ "worker", FIELD_TEXT, "worker", STYLE_NAME },
	{ "priority", FIELD_TEXT },
	{ "contextBudget", FIELD_NUMBER, "budget" },
	{ "outputReserveTokens", FIELD_NUMBER, "answer" },
	{ "safetyReserveTokens", FIELD_NUMBER, "margin" },
	{ "taskPackage", FIELD_OBJECT },
	{ 0 },
};

struct reading {
	const char *name;
	GString *causes;
};

static void fault(const struct reading *r, const char *format, ...) G_GNUC_PRINTF(2, 3);
static void fault(const struct reading *r, const char *format, ...)
{
	va_list args;

	g_string_append_printf(r->causes, "task '%s': ", r->name);
	va_start(args, format);
	g_string_append_vprintf(r->causes, format, args);
	va_end(args);
	g_string_append_c(r->causes, '\n');
}

static cJSON *plain_value(const struct reading *r, const struct task_field *field,
			  const cJSON *value)
{
	static const char *const booleans[] = { "false", "true", "no", "yes", NULL };
	g_auto(GStrv) texts = json_texts(value);
	g_autofree char *text = g_strjoinv("\n", texts);
	gint64 number;

	if (field->kind == FIELD_OBJECT && cJSON_IsObject(value))
		return cJSON_Duplicate(value, true);
	if (field->kind <= FIELD_TEXTS && !text[strspn(text, " \t\r\n")])
		return NULL;
	if (field->kind <= FIELD_TEXTS && !cJSON_IsObject(value))
		return field->kind == FIELD_TEXT ? cJSON_CreateString(text)
						 : json_from_texts(text_list(texts));
	if (field->kind == FIELD_FLAG && text_index(text, booleans) >= 0)
		return cJSON_CreateBool(text_index(text, booleans) % 2);
	if (field->kind == FIELD_NUMBER &&
	    g_ascii_string_to_signed(text, 10, 0, 1 << 30, &number, NULL))
		return cJSON_CreateNumber((double)number);
	fault(r, "%s must be %s", field->name,
	      (const char *const[]){ "text", "a list", "true or false", "a whole number",
				     "an object" }[field->kind]);
	return NULL;
}

/* dependsOn, DependsOn and depends_on are one field. */
static const struct task_field *field_named(const char *given)
{
	g_auto(GStrv) pieces = g_strsplit_set(given, "_-", -1);
	g_autofree char *name = g_strjoinv("", pieces);

	for (const struct task_field *field = task_fields; field->name; field++)
		if (g_ascii_strcasecmp(name, field->name) == 0)
			return field;
	return NULL;
}

/* A slip in these would silently drop an edge or a check; other unknown keys do no harm. */
static void check_slip(const struct reading *r, const char *given)
{
	static const char *const vital[] = { "dependsOn", "writeScopes", "verify", "acceptance",
					     NULL };
	static const char *const edges[] = { "deps",  "dependencies", "depends",
					     "after", "needs",	      NULL };
	const char *near = text_index(given, edges) >= 0 ? *vital : text_nearest(given, vital);

	if (near && (near == *vital || g_ascii_strncasecmp(given, near, 4) == 0))
		fault(r, "unknown key '%s'; did you mean '%s'?", given, near);
}

static void check_words(const struct reading *r, cJSON *task)
{
	const char *role = json_string(task, "role"), *priority = json_string(task, "priority");
	g_autofree char *roles = text_join(task_role_names, ", ");

	if (role && text_index(role, task_role_names) < 0)
		fault(r, "unknown role '%s'; use one of %s", role, roles);
	else if (role)
		json_set_string(task, "role", task_role_names[text_index(role, task_role_names)]);
	if (priority && priority_of(span_of(priority)) < 0)
		fault(r, "unknown priority '%s'; use P0, P1, P2 or P3", priority);
}

static void check_scopes(const struct reading *r, cJSON *task)
{
	g_auto(GStrv) scopes = json_texts(json_get(task, "writeScopes"));

	json_set(task, "writeScopes", NULL);
	/* Scopes alone mean a writer; as a reader, what it did would be thrown away unseen. */
	if (*scopes && !json_has(task, "readOnly"))
		json_set_bool(task, "readOnly", false);
	if (json_bool(task, "readOnly", true))
		return;
	if (!*scopes)
		fault(r, "it writes (readOnly is false) but has no writeScopes");
	for (char **scope = scopes; *scope; scope++) {
		g_autoptr(GError) error = NULL;
		g_autofree char *plain = scope_normal(*scope, &error);
		if (plain)
			json_push(task, "writeScopes", cJSON_CreateString(plain));
		else
			fault(r, "%s", error->message);
	}
}

static void fill_defaults(const struct reading *r, cJSON *task)
{
	if (!json_has(task, "prompt"))
		json_set_copy(task, "prompt", json_get(task, "goal"));
	if (!json_has(task, "prompt"))
		json_set_string(task, "prompt", json_string(json_get(task, "taskPackage"), "goal"));
	json_set(task, "goal", NULL);
	/* A card is its own prompt. */
	if (!json_has(task, "prompt") && !json_has(task, "run") && !json_has(task, "createdAt"))
		fault(r, "it needs a prompt, or a command in run");
	if (!json_has(task, "id") && !json_has(task, "title"))
		fault(r, "it needs an id or a title");
	json_set_string(task, "id", r->name);
	if (!json_has(task, "title"))
		json_set_string(task, "title", r->name);
}

cJSON *fields_normal(const cJSON *raw, guint place, GString *causes)
{
	const cJSON *id = cJSON_GetObjectItem(raw, "id");
	g_autofree char *given =
		json_text(id && !cJSON_IsNull(id) ? id : cJSON_GetObjectItem(raw, "title"));
	g_autofree char *name = text_empty(given) ? g_strdup_printf("%u", place) : g_strdup(given);
	const struct reading r = { name, causes };
	cJSON *task = cJSON_CreateObject();

	for (const cJSON *value = cJSON_IsObject(raw) ? raw->child : NULL; value;
	     value = value->next) {
		const struct task_field *field = field_named(value->string);
		if (!field)
			check_slip(&r, value->string);
		else if (!cJSON_IsNull(value))
			json_set(task, field->name, plain_value(&r, field, value));
	}
	fill_defaults(&r, task);
	check_words(&r, task);
	check_scopes(&r, task);
	return task;
}
