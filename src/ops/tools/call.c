#include "ops/tools/table.h"

#include "base/embedded.h"
#include "base/json_schema.h"
#include "base/text.h"
#include "ops/handlers.h"

#define MAX_ERROR 4000
#define MIN_ROOM 1024 /* a task and its rev need this much */

const char *const tool_set_names[] = { "all", "board", NULL };
const char *const mcp_client_names[] = { "dsh",	   "claude", "codex", "opencode",
					 "gemini", "qwen",   NULL };

const struct op mcp_op = {
	"mcp", NULL, "Serve the board to an agent, by the Model Context Protocol on stdio",
	ARGS({ "tools", .flag = "tools", .value = "SET", .choices = tool_set_names,
	       .help = "Every tool, or only the five for tasks" },
	     { "setup", .flag = "setup", .value = "CLIENT", .choices = mcp_client_names,
	       .help = "Only print the configuration for this client" })
};

static const struct op *op_of(const struct model_tool *tool)
{
	const struct op *const *op = op_all();

	if (tool->op)
		return op_find(tool->op);
	while (!text_is((*op)->tool, tool->name))
		op++;
	return *op;
}

static bool is_in_set(const struct model_tool *tool, enum tool_set set)
{
	return set == TOOLS_ALL || !tool->op;
}

const struct model_tool *tool_find(const char *name, enum tool_set set)
{
	for (const struct model_tool *tool = model_tools; tool->name; tool++)
		if (text_is(tool->name, name) && is_in_set(tool, set))
			return tool;
	return NULL;
}

static void append_params(GPtrArray *list, const struct param *param)
{
	for (; param->name || param->own || param->include; param++) {
		if (param->include)
			append_params(list, param->include);
		else
			g_ptr_array_add(list, (struct param *)param);
	}
}

static GPtrArray *params_of(const struct model_tool *tool)
{
	GPtrArray *list = g_ptr_array_new();

	append_params(list, tool->params);
	return list;
}

/* The operation's argument as the tool presents it. */
static struct arg arg_of(const struct op *op, const struct param *param)
{
	if (param->own)
		return *param->own;

	g_autoptr(GPtrArray) args = op_args(op);
	for (guint i = 0; i < args->len; i++) {
		const struct arg *arg = args->pdata[i];
		if (!text_is(arg->name, text_or(param->as, param->name)))
			continue;
		return (struct arg){
			.name = param->name,
			.type = param->one ? ARG_TEXT : arg->type,
			.place = param->required ? ARG_REQUIRED : ARG_OPTION,
			.choices = arg->choices,
			.help = param->help ? param->help : arg->help,
		};
	}
	g_error("%s has no argument for %s", op->name, param->name);
}

static const char *schema_type(enum arg_type type)
{
	if (type == ARG_FLAG)
		return "boolean";
	if (type == ARG_NUMBER)
		return "integer";
	return "string";
}

static cJSON *schema_of(const struct arg *arg, const struct param *param)
{
	if (param->schema)
		return cJSON_Duplicate(embedded_yaml(param->schema), true);

	cJSON *schema = json_object("type", schema_type(arg->type), NULL);
	if (arg->choices)
		json_set(schema, "enum", json_from_texts(arg->choices));
	if (arg->type == ARG_LIST) {
		cJSON *items = schema;
		schema = json_object("type", "array", NULL);
		json_set(schema, "items", items);
	}
	json_set_string(schema, "description", text_or(arg->help, NULL));
	return schema;
}

static cJSON *definition_of(const struct model_tool *tool)
{
	const struct op *op = op_of(tool);
	g_autoptr(GPtrArray) params = params_of(tool);
	cJSON *definition = json_object("name", tool->name, "description", tool->help, NULL);
	cJSON *schema = json_object("type", "object", NULL), *hints = cJSON_CreateObject();
	cJSON *properties = cJSON_AddObjectToObject(schema, "properties");

	for (guint i = 0; i < params->len; i++) {
		struct arg arg = arg_of(op, params->pdata[i]);
		if (tool->without_param_help)
			arg.help = NULL;
		json_set(properties, arg.name, schema_of(&arg, params->pdata[i]));
		if (arg.place == ARG_REQUIRED)
			json_push(schema, "required", cJSON_CreateString(arg.name));
	}
	json_set(definition, "inputSchema", schema);
	if (tool->effect == TOOL_READS)
		json_set_bool(hints, "readOnlyHint", true);
	else
		json_set_bool(hints, "destructiveHint", tool->effect == TOOL_REPLACES);
	json_set(definition, "annotations", hints);
	return definition;
}

cJSON *tool_definitions(enum tool_set set)
{
	cJSON *list = cJSON_CreateArray();

	for (const struct model_tool *tool = model_tools; tool->name; tool++)
		if (is_in_set(tool, set))
			cJSON_AddItemToArray(list, definition_of(tool));
	return list;
}

/* A copy of the arguments, with the types that the tool asks for where they came as strings. */
static cJSON *fit_arguments(const struct model_tool *tool, const cJSON *arguments)
{
	if (!arguments)
		return cJSON_CreateObject();

	g_autoptr(cJSON) definition = definition_of(tool);
	return json_fit_schema(arguments, json_get(definition, "inputSchema"));
}

bool tool_waits(const struct model_tool *tool, const cJSON *arguments)
{
	g_autoptr(cJSON) fitted = fit_arguments(tool, arguments);
	g_autofree char *seconds = json_text(json_get(fitted, "wait"));

	return tool->op && !text_empty(seconds) && !text_is(seconds, "0");
}

GHashTable *tool_shown_new(void)
{
	return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

static bool counts_as_absent(const cJSON *value, enum emptiness empty)
{
	if (cJSON_IsNull(value))
		return empty != NULL_CLEARS;
	return empty == EMPTY_IGNORED && text_is(cJSON_GetStringValue(value), "");
}

/* Checks the arguments as an operation's are checked, but under the tool's own names. */
static cJSON *check_arguments(const struct model_tool *tool, const GPtrArray *params,
			      const cJSON *arguments, GError **err)
{
	g_autoptr(GArray) args = g_array_new(TRUE, TRUE, sizeof(struct arg));
	g_autoptr(cJSON) present = fit_arguments(tool, arguments);

	if (!cJSON_IsObject(present))
		return fail_null(err, ERR_USAGE, "the arguments of %s must be an object",
				 tool->name);
	for (guint i = 0; i < params->len; i++) {
		const struct param *param = params->pdata[i];
		const struct arg arg = arg_of(op_of(tool), param);
		if (counts_as_absent(cJSON_GetObjectItemCaseSensitive(present, arg.name),
				     param->empty))
			json_set(present, arg.name, NULL);
		g_array_append_val(args, arg);
	}
	return op_check_args(
		&(struct op){ tool->name, .args = &g_array_index(args, struct arg, 0) }, present,
		err);
}

static cJSON *to_op_args(const GPtrArray *params, const cJSON *given)
{
	cJSON *args = cJSON_CreateObject();

	for (guint i = 0; i < params->len; i++) {
		const struct param *param = params->pdata[i];
		if (!param->own)
			json_set_copy(args, text_or(param->as, param->name),
				      cJSON_GetObjectItemCaseSensitive(given, param->name));
	}
	return args;
}

bool use_op(struct use *use, const struct op *op, const cJSON *args, GError **err)
{
	reply_clear(&use->reply);
	if (!op_call(op, use->session, args, &use->reply, err))
		return false;
	if (use->reply.notice->len) {
		g_autofree char *notice = text_cut(use->reply.notice->str, use->page.room / 8);
		json_push(use->result, "notices", cJSON_CreateString(g_strchomp(notice)));
	}
	return true;
}

static size_t room_of(const struct session *session)
{
	return (size_t)MAX(session->workspace->config->max_result_chars, MIN_ROOM);
}

static char *run(const struct model_tool *tool, const struct session *session, GHashTable *shown,
		 const cJSON *arguments, GError **err)
{
	g_autoptr(GPtrArray) params = params_of(tool);
	g_autoptr(cJSON) given = check_arguments(tool, params, arguments, err);

	if (!given)
		return NULL;
	g_autoptr(cJSON) args = to_op_args(params, given);
	g_autoptr(cJSON) result = cJSON_CreateObject();
	const struct reply_page page = { room_of(session), json_int(given, "offset", 0),
					 json_int(given, "limit", 0) };
	struct use use = { session, op_of(tool), shown, given, args, page, .result = result };
	const bool ok = tool->run(&use, err);
	reply_clear(&use.reply);
	if (!ok)
		return NULL;
	page_fit(result, page.room);
	g_autofree char *printed = json_print(result);
	return text_cut(printed, page.room);
}

char *tool_call(const struct model_tool *tool, const struct session *session, GHashTable *shown,
		const cJSON *arguments, GError **err)
{
	g_autoptr(GError) error = NULL;
	char *result = run(tool, session, shown, arguments, &error);

	if (result)
		return result;
	/* An error may quote an argument of any length. */
	g_autofree char *message = text_cut(error->message, MIN(room_of(session), MAX_ERROR));
	return fail_null(err, error_code(error), "%s", message);
}
