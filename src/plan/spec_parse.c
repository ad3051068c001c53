#include "plan/spec_parse.h"

#include "base/text.h"
#include "base/text_search.h"
#include "board/fields.h"
#include "plan/plan.h"
#include "plan/scope.h"

/* The task that is being read, and where its faults go. */
struct spec_reader {
	const char *name;
	GString *causes;
};

static void fault(const struct spec_reader *reader, const char *format, ...) G_GNUC_PRINTF(2, 3);
static void fault(const struct spec_reader *reader, const char *format, ...)
{
	va_list args;

	g_string_append_printf(reader->causes, "task '%s': ", reader->name);
	va_start(args, format);
	g_string_append_vprintf(reader->causes, format, args);
	va_end(args);
	g_string_append_c(reader->causes, '\n');
}

static cJSON *plain_text(const struct spec_reader *reader, const struct task_field *field,
			 const cJSON *value, const char *text)
{
	if (text_is_blank(text))
		return NULL;
	if (cJSON_IsObject(value)) {
		fault(reader, "%s must be %s", field->name,
		      field_is_text(field) ? "text" : "a list");
		return NULL;
	}
	if (field_is_text(field))
		return cJSON_CreateString(text);
	g_auto(GStrv) items = json_texts(value);
	return json_from_texts(text_list(items));
}

static cJSON *plain_flag(const struct spec_reader *reader, const struct task_field *field,
			 const char *text)
{
	static const char *const yes[] = { "true", "yes", NULL };
	static const char *const no[] = { "false", "no", NULL };

	if (text_index(text, yes) >= 0)
		return cJSON_CreateTrue();
	if (text_index(text, no) >= 0)
		return cJSON_CreateFalse();
	fault(reader, "%s must be true or false", field->name);
	return NULL;
}

static cJSON *plain_number(const struct spec_reader *reader, const struct task_field *field,
			   const char *text)
{
	gint64 number;

	if (g_ascii_string_to_signed(text, 10, 0, 1 << 30, &number, NULL))
		return cJSON_CreateNumber((double)number);
	fault(reader, "%s must be a whole number", field->name);
	return NULL;
}

static cJSON *plain_network(const struct spec_reader *reader, const struct task_field *field,
			    const cJSON *value)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(cJSON) plain = field_check_network(field, value, &error);

	if (!plain) {
		fault(reader, "%s", error->message);
		return NULL;
	}
	if (cJSON_IsArray(plain) && !plain->child)
		return NULL;
	return g_steal_pointer(&plain);
}

/* Returns NULL for a value that is blank or faulty. */
static cJSON *plain_value(const struct spec_reader *reader, const struct task_field *field,
			  const cJSON *value)
{
	g_auto(GStrv) texts = json_texts(value);
	g_autofree char *text = g_strjoinv("\n", texts);

	if (field_is_network(field))
		return plain_network(reader, field, value);
	if (field->kind == FIELD_FLAG)
		return plain_flag(reader, field, text);
	if (field->kind == FIELD_NUMBER)
		return plain_number(reader, field, text);
	if (field->kind != FIELD_OBJECT)
		return plain_text(reader, field, value, text);
	if (cJSON_IsObject(value))
		return cJSON_Duplicate(value, true);
	fault(reader, "%s must be an object", field->name);
	return NULL;
}

/* dependsOn, DependsOn and depends_on are one field. */
static const struct task_field *field_named(const char *given)
{
	g_auto(GStrv) pieces = g_strsplit_set(given, "_-", -1);
	g_autofree char *name = g_strjoinv("", pieces);

	for (const struct task_field *field = task_fields; field->name; field++)
		if (!field->outside_plans && g_ascii_strcasecmp(name, field->name) == 0)
			return field;
	return NULL;
}

/* For a word that is near `key`. It tells "verfy" from another word, such as "version". */
static bool is_slip_for(const char *word, const char *key)
{
	const int len = (int)strlen(word), key_len = (int)strlen(key);

	if (g_ascii_strncasecmp(word, key, 4) == 0)
		return true;
	return ABS(len - key_len) <= 1 && word[0] == key[0] && word[len - 1] == key[key_len - 1];
}

/* Most unknown keys do no harm, but a misspelt one of these would drop a dependency or a check. */
static void check_misspelling(const struct spec_reader *reader, const char *given)
{
	static const char *const vital[] = { "dependsOn", "writeScopes", "verify", "acceptance",
					     NULL };
	static const char *const dependency_words[] = { "deps",	 "dependencies", "depends",
							"after", "needs",	 NULL };
	const char *near = text_nearest(given, vital);

	if (text_index(given, dependency_words) >= 0)
		near = "dependsOn";
	if (!near)
		return;
	if (text_is(near, "dependsOn") || is_slip_for(given, near))
		fault(reader, "unknown key '%s'; did you mean '%s'?", given, near);
}

static void check_words(const struct spec_reader *reader, cJSON *task)
{
	const char *role = json_string(task, "role"), *priority = json_string(task, "priority");
	g_autofree char *roles = text_join(task_role_names, ", ");

	if (role && text_index(role, task_role_names) < 0)
		fault(reader, "unknown role '%s'; use one of %s", role, roles);
	else if (role)
		json_set_string(task, "role", task_role_names[text_index(role, task_role_names)]);
	if (priority && priority_of(span_of(priority)) < 0)
		fault(reader, "unknown priority '%s'; use P0, P1, P2 or P3", priority);
}

static void check_scopes(const struct spec_reader *reader, cJSON *task)
{
	g_auto(GStrv) scopes = json_texts(json_get(task, "writeScopes"));

	json_set(task, "writeScopes", NULL);
	/* A task with scopes is a writer, because the changes of a reader are thrown away unseen.
	 */
	if (*scopes && !json_has(task, "readOnly"))
		json_set_bool(task, "readOnly", false);
	if (json_bool(task, "readOnly", true))
		return;
	if (!*scopes)
		fault(reader, "it writes (readOnly is false) but has no writeScopes");
	for (char **scope = scopes; *scope; scope++) {
		g_autoptr(GError) error = NULL;
		g_autofree char *plain = scope_normal(*scope, &error);
		if (plain)
			json_push(task, "writeScopes", cJSON_CreateString(plain));
		else
			fault(reader, "%s", error->message);
	}
}

static void check_tries(const struct spec_reader *reader, const cJSON *task)
{
	struct task_spec spec;

	spec_read(&spec, task);
	if (json_int(task, "tries", 0) > PLAN_MAX_TRIES)
		fault(reader, "tries may be at most %d", PLAN_MAX_TRIES);
	if (spec.tries <= 1)
		return;
	if (spec_has_network(&spec))
		fault(reader, "it has the network, so several tries could repeat an effect outside "
			      "its copy; take away tries or network");
	/* The best of several verdicts would be the most lenient one. */
	if (spec.role == AS_REVIEWER || spec_starts_early(&spec))
		fault(reader, "a reviewer or tester gives one verdict, so it cannot have tries");
}

static void fill_defaults(const struct spec_reader *reader, cJSON *task)
{
	if (!json_has(task, "prompt"))
		json_set_copy(task, "prompt", json_get(task, "goal"));
	if (!json_has(task, "prompt"))
		json_set_string(task, "prompt", json_string(json_get(task, "taskPackage"), "goal"));
	json_set(task, "goal", NULL);
	/* A task from the board, which has createdAt, uses its title and notes as its prompt. */
	if (!json_has(task, "prompt") && !json_has(task, "run") && !json_has(task, "createdAt"))
		fault(reader, "it needs a prompt, or a command in run");
	if (!json_has(task, "id") && !json_has(task, "title"))
		fault(reader, "it needs an id or a title");
	json_set_string(task, "id", reader->name);
	if (!json_has(task, "title"))
		json_set_string(task, "title", reader->name);
}

/* Returns the task's id, else its title, else its place. */
static char *name_of(const cJSON *raw, guint place)
{
	const cJSON *member = cJSON_GetObjectItem(raw, "id");

	if (!member || cJSON_IsNull(member))
		member = cJSON_GetObjectItem(raw, "title");
	g_autofree char *given = json_text(member);
	if (text_empty(given))
		return g_strdup_printf("%u", place);
	return g_steal_pointer(&given);
}

static void read_fields(const struct spec_reader *reader, const cJSON *raw, cJSON *task)
{
	for (const cJSON *value = raw->child; value; value = value->next) {
		const struct task_field *field = field_named(value->string);
		if (!field)
			check_misspelling(reader, value->string);
		else if (!cJSON_IsNull(value))
			json_set(task, field->name, plain_value(reader, field, value));
	}
}

cJSON *spec_parse(const cJSON *raw, guint place, GString *causes)
{
	g_autofree char *name = name_of(raw, place);
	const struct spec_reader reader = { name, causes };
	cJSON *task = cJSON_CreateObject();

	if (cJSON_IsObject(raw))
		read_fields(&reader, raw, task);
	fill_defaults(&reader, task);
	check_words(&reader, task);
	check_scopes(&reader, task);
	check_tries(&reader, task);
	return task;
}

static void warn_unknown(GString *warnings, const char *key, const char *const *known)
{
	const char *nearest = text_nearest(key, known);
	g_autofree char *shown = text_clean(key, TEXT_LINE);

	g_string_append_printf(warnings, "unknown key '%s' has no effect", shown);
	if (nearest)
		g_string_append_printf(warnings, "; did you mean '%s'?", nearest);
	g_string_append_c(warnings, '\n');
}

static void warn_in_tasks(const cJSON *list, GString *warnings)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GPtrArray) known = g_ptr_array_new();
	const cJSON *raw;
	guint place = 0;

	for (const struct task_field *field = task_fields; field->name; field++)
		if (!field->outside_plans)
			g_ptr_array_add(known, (char *)field->name);
	g_ptr_array_add(known, NULL);
	cJSON_ArrayForEach(raw, list) {
		place++;
		if (!cJSON_IsObject(raw))
			continue;
		for (const cJSON *value = raw->child; value; value = value->next) {
			if (field_named(value->string) || !g_hash_table_add(seen, value->string))
				continue;
			g_autofree char *name = name_of(raw, place);
			g_autofree char *shown = text_clean(name, TEXT_LINE);
			g_string_append_printf(warnings, "task '%s': ", shown);
			warn_unknown(warnings, value->string, (const char *const *)known->pdata);
		}
	}
}

void spec_warn_unknown_keys(const cJSON *raw_plan, GString *warnings)
{
	/* These are the keys that plan_new() reads. */
	static const char *const known[] = { "tasks",
					     "summary",
					     "goal",
					     "risk",
					     "rev",
					     "base",
					     "baseCommit",
					     "requiresConfirmation",
					     "parallelWrites",
					     "acceptance",
					     "boardRules",
					     NULL };

	if (!cJSON_IsObject(raw_plan)) {
		warn_in_tasks(raw_plan, warnings);
		return;
	}
	for (const cJSON *value = raw_plan->child; value; value = value->next)
		if (text_index(value->string, known) < 0)
			warn_unknown(warnings, value->string, known);
	warn_in_tasks(cJSON_GetObjectItem(raw_plan, "tasks"), warnings);
}
