/* Makes each client's configuration by filling its template in data/mcp with quoted words. */
#include "mcp/mcp.h"

#include "base/embedded.h"
#include "base/file.h"
#include "base/text.h"

#include <stdio.h>

static const struct config_format {
	const char *template;
	const char *config_file; /* where the user puts the result */
	const char *assign;	 /* stands between a name and its value */
	const char *expands; /* the client expands this in a value, however the value is quoted */
} formats[] = {
	[CLIENT_DSH] = { "mcp/dsh.txt", "~/.dsh/cordis.patch.yml", ": " },
	[CLIENT_CLAUDE] = { "mcp/servers.txt", "the project's .mcp.json", ": ", "${" },
	[CLIENT_CODEX] = { "mcp/codex.txt", "~/.codex/config.toml", " = " },
	[CLIENT_OPENCODE] = { "mcp/opencode.txt", "the project's opencode.json", ": " },
	[CLIENT_GEMINI] = { "mcp/servers.txt", "~/.gemini/settings.json", ": ", "$" },
	[CLIENT_QWEN] = { "mcp/qwen.txt", "~/.qwen/settings.json", ": ", "$" },
};

struct template_values {
	const struct config_format *format;
	GString *command, *args, *env;
};

/*
 * A JSON string is also valid in YAML and TOML, once its invisible characters are escaped. Braces
 * are escaped too, because opencode replaces {env:...} before it parses the file.
 */
static bool append_word(GString *out, const struct config_format *format, const char *word,
			GError **err)
{
	g_autoptr(GString) quoted = g_string_new(NULL);
	const bool would_expand = format->expands && strstr(word, format->expands);

	if (!g_utf8_validate(word, -1, NULL) || would_expand)
		return fail(err, ERR_FAILED,
			    "this client cannot be given '%s'; use a symlink with a plainer name",
			    word);
	json_append_string(quoted, word);
	text_escape_hidden(quoted);
	g_string_replace(quoted, "{", "\\u007b", 0);
	g_string_append(out, quoted->str);
	return true;
}

static bool add_option(const struct template_values *values, const char *flag, const char *value,
		       GError **err)
{
	g_string_append_printf(values->args, ", \"%s\", ", flag);
	return append_word(values->args, values->format, value, err);
}

static bool add_path(const struct template_values *values, const char *flag, const char *path,
		     GError **err)
{
	if (!path)
		return true;
	g_autofree char *absolute = g_canonicalize_filename(path, NULL);
	return add_option(values, flag, absolute, err);
}

static bool add_options(const struct template_values *values, const struct mcp_options *options,
			GError **err)
{
	if (!add_path(values, "-C", options->dir, err))
		return false;
	if (!add_path(values, "--config", options->config, err))
		return false;
	if (options->tools == TOOLS_ALL)
		return true;
	return add_option(values, "--tools", tool_set_names[options->tools], err);
}

/* Some clients pass on almost no variables, and the server must find the board's own folders. */
static bool add_variable(const struct template_values *values, const char *name, GError **err)
{
	if (text_empty(g_getenv(name)))
		return true;
	if (values->env->len)
		g_string_append(values->env, ", ");
	g_string_append_printf(values->env, "\"%s\"%s", name, values->format->assign);
	return append_word(values->env, values->format, g_getenv(name), err);
}

static gboolean fill_in(const GMatchInfo *match, GString *out, void *data)
{
	const struct template_values *values = data;
	g_autofree char *name = g_match_info_fetch(match, 1);

	if (text_is(name, "COMMAND"))
		g_string_append(out, values->command->str);
	else if (text_is(name, "ARGS"))
		g_string_append(out, values->args->str);
	else
		g_string_append(out, values->env->str);
	return FALSE;
}

char *mcp_setup(enum mcp_client client, const struct mcp_options *options, GError **err)
{
	const struct config_format *format = &formats[client];
	g_autofree char *self = process_self();
	g_autoptr(GString) command = g_string_new(NULL);
	g_autoptr(GString) args = g_string_new("\"mcp\"");
	g_autoptr(GString) env = g_string_new(NULL);
	struct template_values values = { format, command, args, env };

	if (!append_word(command, format, self, err) || !add_options(&values, options, err))
		return NULL;
	if (!add_variable(&values, "XDG_CONFIG_HOME", err) ||
	    !add_variable(&values, "XDG_STATE_HOME", err))
		return NULL;
	fprintf(stderr, "Add this to %s:\n", format->config_file);

	g_autoptr(GRegex) slot = g_regex_new("@(COMMAND|ARGS|ENV)@", 0, 0, NULL);
	return g_regex_replace_eval(slot, embedded_text(format->template), -1, 0, 0, fill_in,
				    &values, err);
}
