#include "ops/task_args.h"

#include "base/text.h"
#include "board/fields.h"
#include "board/quick_entry.h"

#include <pthread.h>

/* The flag --network takes no value, so this sets the same field to a list. */
static const struct arg hosts_arg = {
	TASK_ARG_HOSTS, ARG_LIST, .flag = "host", .value = "HOST",
	.help = "Hosts that its commands reach; 'registries' is the project's"
};

static GArray *field_arg_rows;

static guint place_in_help(const struct task_field *field)
{
	return field->option.place ? (guint)field->option.place : G_MAXUINT;
}

static int compare_places(const void *first, const void *second)
{
	const guint first_place = place_in_help(*(const struct task_field *const *)first);
	const guint second_place = place_in_help(*(const struct task_field *const *)second);

	if (first_place == second_place)
		return 0;
	return first_place < second_place ? -1 : 1;
}

static void make_field_args(void)
{
	static const enum arg_type types[] = {
		[FIELD_LINE] = ARG_TEXT,       [FIELD_BLOCK] = ARG_TEXT,
		[FIELD_PROSE] = ARG_LONG_TEXT, [FIELD_LIST] = ARG_LIST,
		[FIELD_FLAG] = ARG_FLAG,       [FIELD_NUMBER] = ARG_NUMBER,
		[FIELD_OBJECT] = ARG_OBJECT,   [FIELD_HOSTS] = ARG_FLAG,
		[FIELD_PORTS] = ARG_LIST,
	};
	g_autoptr(GPtrArray) fields = g_ptr_array_new();

	for (const struct task_field *field = task_fields; field->name; field++)
		if (field->option.flag)
			g_ptr_array_add(fields, (struct task_field *)field);
	g_ptr_array_sort(fields, compare_places);

	field_arg_rows = g_array_sized_new(TRUE, TRUE, sizeof(struct arg), fields->len);
	for (guint i = 0; i < fields->len; i++) {
		const struct task_field *field = fields->pdata[i];
		const struct arg arg = {
			.name = field->name,
			.type = types[field->kind],
			.flag = field->option.flag,
			.value = field->option.value,
			.choices = field->option.choices,
			.help = field->option.help,
			.letter = field->option.letter,
		};
		g_array_append_val(field_arg_rows, arg);
		if (field->kind == FIELD_HOSTS)
			g_array_append_val(field_arg_rows, hosts_arg);
	}
}

const struct arg *task_args_rows(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, make_field_args);
	return &g_array_index(field_arg_rows, struct arg, 0);
}

static void split_commas(cJSON *fields, const char *name)
{
	g_auto(GStrv) texts = json_texts(json_get(fields, name));
	g_autofree char *joined = g_strjoinv(",", texts);
	g_auto(GStrv) pieces = text_split(joined, ",");

	if (json_get(fields, name))
		json_set(fields, name, json_from_texts(text_list(pieces)));
}

/* An empty item clears what came before it. */
static cJSON *list_after(const cJSON *old, const cJSON *given)
{
	g_auto(GStrv) kept = json_texts(old);
	cJSON *list = json_from_texts(text_list(kept));

	for (const cJSON *item = given->child; item; item = item->next) {
		if (text_empty(item->valuestring)) {
			cJSON_Delete(list);
			list = cJSON_CreateArray();
			g_strfreev(kept);
			kept = json_texts(NULL);
		} else if (!g_strv_contains(text_list(kept), item->valuestring)) {
			cJSON_AddItemToArray(list, cJSON_Duplicate(item, true));
		}
	}
	return list;
}

/* Hosts take the place of true or false. */
static cJSON *hosts_after(const cJSON *old, const cJSON *given)
{
	return list_after(cJSON_IsArray(old) ? old : NULL, given);
}

/* An empty text or the number 0 takes an optional field away. */
static bool removes_field(const cJSON *arg)
{
	const struct task_field *field = field_find(arg->string);

	if (!field || field->always_stored)
		return false;
	if (field->kind == FIELD_NUMBER)
		return cJSON_IsNumber(arg) && arg->valueint == 0;
	return field_is_text(field) && text_empty(arg->valuestring);
}

cJSON *task_args_fields(const cJSON *args, const cJSON *old)
{
	static const char *const others[] = { "id",	 "rev",	    "base",	 "set", "quick",
					      "approve", "comment", "commentBy", NULL };

	cJSON *fields = cJSON_CreateObject();

	for (const cJSON *arg = args->child; arg; arg = arg->next) {
		if (g_strv_contains(others, arg->string))
			continue;
		if (text_is(arg->string, TASK_ARG_HOSTS))
			json_set(fields, "network", hosts_after(json_get(old, "network"), arg));
		else if (cJSON_IsArray(arg))
			json_set(fields, arg->string, list_after(json_get(old, arg->string), arg));
		else if (removes_field(arg))
			json_set(fields, arg->string, cJSON_CreateNull());
		else
			json_set_copy(fields, arg->string, arg);
	}
	split_commas(fields, "dependsOn");
	split_commas(fields, "removeDependsOn");
	if (cJSON_GetArraySize(json_get(fields, "writeScopes")) && !json_has(fields, "readOnly"))
		json_set_bool(fields, "readOnly", false);
	return fields;
}

cJSON *task_args_new_fields(const cJSON *args)
{
	g_autoptr(cJSON) given = task_args_fields(args, NULL);
	g_autofree char *plan = NULL;

	if (json_string(args, "plan"))
		plan = id_normal(json_string(args, "plan"), 'P');
	json_set(given, "plan", NULL);
	json_set_string(given, "plan", plan);
	if (!json_bool(args, "quick", false))
		return g_steal_pointer(&given);
	cJSON *fields = quick_entry_read(json_string(args, "title"));
	g_auto(GStrv) tags = json_texts(json_get(given, "tags"));
	/* Quick entry gives a name without its "@". */
	if (text_is(json_string(fields, "assignee"), "me"))
		json_set_string(fields, "assignee", "@me");
	for (char **tag = tags; *tag; tag++)
		json_push(fields, "tags", cJSON_CreateString(*tag));
	json_set(given, "title", NULL);
	json_set(given, "tags", NULL);
	json_merge(fields, given);
	return fields;
}
