#include "worker/builtin/tools.h"

#include "base/json_schema.h"
#include "base/text.h"
#include "model/omission.h"
#include "worker/builtin/command_tool.h"
#include "worker/builtin/file_tools.h"
#include "worker/toolbox.h"

#define NEW_SESSION                                                                                \
	"\n[This is a new shell session. Earlier servers and files in /tmp are gone; check the "   \
	"working folder and variables.]"

enum parameter_kind {
	REQUIRED_TEXT,
	OPTIONAL_TEXT,
	OPTIONAL_NUMBER,
	OPTIONAL_FLAG,
};

static const char *const schema_types[] = {
	[REQUIRED_TEXT] = "string",
	[OPTIONAL_TEXT] = "string",
	[OPTIONAL_NUMBER] = "integer",
	[OPTIONAL_FLAG] = "boolean",
};

struct tool_parameter {
	const char *name;
	enum parameter_kind kind;
};

enum tool_users {
	FOR_ALL,
	FOR_WRITERS,
	FOR_WRITERS_OR_IN_SANDBOX, /* nobody may have approved a reader, so it needs the sandbox */
};

struct builtin_tool {
	const char *name, *help;
	const char *help_for_readers;	     /* if it differs */
	struct tool_parameter parameters[8]; /* they end at one without a name */
	const char *verb;		     /* for the log; NULL if the tool logs its own call */
	enum tool_users users;
	bool unmasks; /* it turns the placeholders of secrets back into their values */
	bool (*run)(struct tool_use *use, GError **err);
};

#define SESSION_HELP                                                                               \
	"The shell starts in the project's root; cd, variables, /tmp and servers last "            \
	"between calls. timeoutSeconds is 120 by default. With background it returns at once."

static const struct builtin_tool tools[] = {
	{ .name = "read_file",
	  .help = "Read a text file, as numbered lines. The numbers are not in the file. offset is "
		  "the first line; limit a count of lines; column is where to start in a very long "
		  "line.",
	  .parameters = { { "path", REQUIRED_TEXT },
			  { "offset", OPTIONAL_NUMBER },
			  { "limit", OPTIONAL_NUMBER },
			  { "column", OPTIONAL_NUMBER } },
	  .verb = "read",
	  .run = file_tool_read },
	{ .name = "list_files",
	  .help = "List a folder, three levels deep.",
	  .parameters = { { "path", OPTIONAL_TEXT } },
	  .verb = "list",
	  .run = file_tool_list },
	{ .name = "search",
	  .help = "Find lines that match a Perl-style regular expression; (?i) ignores case. glob "
		  "chooses files, as in *.{c,h} or !tests. context is a count of lines around each "
		  "match. "
		  "Ignored files are searched only when path names them.",
	  .parameters = { { "pattern", REQUIRED_TEXT },
			  { "path", OPTIONAL_TEXT },
			  { "glob", OPTIONAL_TEXT },
			  { "context", OPTIONAL_NUMBER } },
	  .verb = "search",
	  .run = file_tool_search },
	{ .name = "write_file",
	  .help = "Create a file, or replace all of one.",
	  .parameters = { { "path", REQUIRED_TEXT }, { "content", REQUIRED_TEXT } },
	  .verb = "write",
	  .users = FOR_WRITERS,
	  .unmasks = true,
	  .run = file_tool_write },
	{ .name = "edit_file",
	  .help = "Replace old with new in a file. old must be there just once, so include enough "
		  "lines, without their numbers.",
	  .parameters = { { "path", REQUIRED_TEXT },
			  { "old", REQUIRED_TEXT },
			  { "new", REQUIRED_TEXT } },
	  .verb = "edit",
	  .users = FOR_WRITERS,
	  .unmasks = true,
	  .run = file_tool_edit },
	{ .name = "run_command",
	  .help = "Run a shell command. " SESSION_HELP,
	  .help_for_readers = "Run a shell command, such as a test or git log. It has no network, "
			      "and writes only to a scratch copy. " SESSION_HELP,
	  .parameters = { { "command", REQUIRED_TEXT },
			  { "timeoutSeconds", OPTIONAL_NUMBER },
			  { "background", OPTIONAL_FLAG } },
	  .users = FOR_WRITERS_OR_IN_SANDBOX,
	  .run = command_tool_run },
};

static bool is_offered(const struct worker_context *work, const struct builtin_tool *tool)
{
	if (tool->users == FOR_ALL || work->spec->writes)
		return true;
	return tool->users == FOR_WRITERS_OR_IN_SANDBOX && work->workspace->config->sandbox;
}

static const char *help_of(const struct worker_context *work, const struct builtin_tool *tool)
{
	if (work->spec->writes)
		return tool->help;
	return text_or(tool->help_for_readers, tool->help);
}

static cJSON *schema_of(const struct builtin_tool *tool)
{
	cJSON *schema = json_object("type", "object", NULL);
	cJSON *properties = cJSON_CreateObject();

	for (const struct tool_parameter *parameter = tool->parameters; parameter->name;
	     parameter++) {
		const char *type = schema_types[parameter->kind];
		json_set(properties, parameter->name, json_object("type", type, NULL));
		if (parameter->kind == REQUIRED_TEXT)
			json_push(schema, "required", cJSON_CreateString(parameter->name));
	}
	json_set(schema, "properties", properties);
	return schema;
}

GPtrArray *tools_definitions(const struct worker_context *work)
{
	GPtrArray *list = tool_list_new();

	for (guint i = 0; work->toolbox && i < work->toolbox->tools->len; i++) {
		const struct tool_definition *tool = work->toolbox->tools->pdata[i];
		tool_list_add(list, tool->name, tool->description, tool->parameters);
	}
	for (const struct builtin_tool *tool = tools; tool < tools + COUNT(tools); tool++) {
		if (!is_offered(work, tool))
			continue;
		g_autoptr(cJSON) schema = schema_of(tool);
		tool_list_add(list, tool->name, help_of(work, tool), schema);
	}
	return list;
}

/* The tools that write files have their own check, since a file may hold such a note already. */
static bool check_no_omission(const struct tool_use *use, const char *tool, GError **err)
{
	g_autofree char *arguments = json_print(use->args);

	if (omission_count(span_of(arguments)) == 0)
		return true;
	return fail(err, ERR_FAILED,
		    "this holds a note that stands for text that was left out, so %s was not run. "
		    "Send the real text",
		    tool);
}

static bool check_required(const struct builtin_tool *tool, const cJSON *args, GError **err)
{
	for (const struct tool_parameter *parameter = tool->parameters; parameter->name;
	     parameter++)
		if (parameter->kind == REQUIRED_TEXT && !json_string(args, parameter->name))
			return fail(err, ERR_USAGE, "%s needs \"%s\", a string", tool->name,
				    parameter->name);
	return true;
}

static bool run_builtin_tool(const struct builtin_tool *tool, struct tool_use *use, GError **err)
{
	g_autoptr(cJSON) schema = schema_of(tool);
	g_autoptr(cJSON) args = json_fit_schema(use->args, schema);

	use->args = args;
	if (!check_required(tool, use->args, err))
		return false;
	if (tool->verb) {
		const char *path = text_or(json_string(use->args, "path"), ".");
		tool_log_call(use->work, tool->verb,
			      text_or(json_string(use->args, "pattern"), path));
	} else {
		use->work->hooks->activity(use->work, json_string(use->args, "command"));
	}
	if (!tool->unmasks && !tool_check_no_placeholder(tool->name, use->args, err))
		return false;
	if (!tool->unmasks && !check_no_omission(use, tool->name, err))
		return false;
	if (!file_tool_resolve_path(use, err))
		return false;
	if (file_tool_needs_session(use) && !command_tool_start_session(use, err))
		return false;
	return tool->run(use, err);
}

static bool run_toolbox_tool(const char *name, struct tool_use *use, GError **err)
{
	g_autofree char *text = toolbox_run(use->work, name, use->args, err);

	if (!text)
		return false;
	g_string_assign(use->result, text);
	return true;
}

static bool run_tool(const char *name, struct tool_use *use, GError **err)
{
	const struct worker_context *work = use->work;
	g_autoptr(GString) offered = g_string_new(NULL);

	for (const struct builtin_tool *tool = tools; tool < tools + COUNT(tools); tool++) {
		if (!is_offered(work, tool))
			continue;
		if (text_is(tool->name, name))
			return run_builtin_tool(tool, use, err);
		g_string_append_printf(offered, " %s", tool->name);
	}
	if (toolbox_has(work->toolbox, name))
		return run_toolbox_tool(name, use, err);
	return fail(err, ERR_USAGE, "you have no tool '%s'%s; you have:%s", name,
		    work->spec->writes ? "" : " in this read-only task", offered->str);
}

size_t tools_result_limit(gint64 budget)
{
	return (size_t)CLAMP(budget * 2 / 3, 2000, 50000);
}

char *tools_call(struct worker_context *work, const char *name, const char *arguments, size_t limit)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(cJSON) args = json_parse_bounded(span_of(text_or(arguments, "{}")), &error);
	g_autoptr(GString) result = g_string_new(NULL);
	struct tool_use use = { .work = work, .args = args, .limit = limit, .result = result };

	if (error)
		g_prefix_error(&error, "the arguments of %s are not valid JSON: ", name);
	else
		run_tool(name, &use, &error);
	if (error) {
		log_print(work->log, LOG_ERROR, "%s", error->message);
		g_string_printf(result, "error: %s", error->message);
	} else if (use.summary) {
		log_print(work->log, LOG_OUTPUT, "  %s", use.summary);
	}
	if (use.renewed_session)
		g_string_append(result, NEW_SESSION);
	g_free(use.path);
	g_free(use.summary);
	return g_utf8_make_valid(result->str, (gssize)result->len);
}
