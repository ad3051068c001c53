/* Each client's configuration: a template in data/mcp, filled with quoted words. */
#include "mcp/mcp.h"

#include "base/data.h"
#include "base/file.h"
#include "base/text.h"

#include <stdio.h>

static const struct client {
	const char *template, *place;
	const char *assign;  /* between a name and its value */
	const char *expands; /* what it replaces in a value, however that is quoted */
} clients[] = {
	[CLIENT_DSH] = { "mcp/dsh.txt", "~/.dsh/cordis.patch.yml", ": " },
	[CLIENT_CLAUDE] = { "mcp/servers.txt", "the project's .mcp.json", ": ", "${" },
	[CLIENT_CODEX] = { "mcp/codex.txt", "~/.codex/config.toml", " = " },
	[CLIENT_OPENCODE] = { "mcp/opencode.txt", "the project's opencode.json", ": " },
	[CLIENT_GEMINI] = { "mcp/servers.txt", "~/.gemini/settings.json", ": ", "$" },
	[CLIENT_QWEN] = { "mcp/qwen.txt", "~/.qwen/settings.json", ": ", "$" },
};

struct filling {
	const struct client *client;
	GString *command, *args, *env;
};

/*
 * JSON's strings are also YAML's and TOML's, once nothing invisible is left in them. opencode
 * replaces {env:...} before it parses, so a brace is an escape.
 */
static bool append_word(GString *out, const struct client *client, const char *word, GError **err)
{
	g_autoptr(GString) quoted = g_string_new(NULL);

	if (!g_utf8_validate(word, -1, NULL) || (client->expands && strstr(word, client->expands)))
		return fail(err, ERR_FAILED,
			    "this client cannot be given '%s'; use a symlink with a plainer name",
			    word);
	json_append_string(quoted, word);
	text_escape_hidden(quoted);
	g_string_replace(quoted, "{", "\\u007b", 0);
	g_string_append(out, quoted->str);
	return true;
}

static bool add_option(const struct filling *f, const char *flag, const char *value, GError **err)
{
	g_string_append_printf(f->args, ", \"%s\", ", flag);
	return append_word(f->args, f->client, value, err);
}

static bool add_path(const struct filling *f, const char *flag, const char *path, GError **err)
{
	g_autofree char *absolute = path ? g_canonicalize_filename(path, NULL) : NULL;

	return !path || add_option(f, flag, absolute, err);
}

/* Some clients pass on almost no variables, and the server must find the board's own folders. */
static bool add_variable(const struct filling *f, const char *name, GError **err)
{
	if (text_empty(g_getenv(name)))
		return true;
	g_string_append_printf(f->env, "%s\"%s\"%s", f->env->len ? ", " : "", name,
			       f->client->assign);
	return append_word(f->env, f->client, g_getenv(name), err);
}

static gboolean fill_in(const GMatchInfo *match, GString *out, void *data)
{
	const struct filling *f = data;
	g_autofree char *name = g_match_info_fetch(match, 1);

	g_string_append(out, text_is(name, "COMMAND") ? f->command->str
			     : text_is(name, "ARGS")  ? f->args->str
						      : f->env->str);
	return FALSE;
}

char *mcp_setup(enum mcp_client client, const struct mcp_options *options, GError **err)
{
	g_autofree char *self = process_self();
	g_autoptr(GString) command = g_string_new(NULL);
	g_autoptr(GString) args = g_string_new("\"mcp\"");
	g_autoptr(GString) env = g_string_new(NULL);
	struct filling f = { &clients[client], command, args, env };

	if (!append_word(command, f.client, self, err) || !add_path(&f, "-C", options->dir, err) ||
	    !add_path(&f, "--config", options->config, err) ||
	    (options->tools != TOOLS_ALL &&
	     !add_option(&f, "--tools", tool_set_names[options->tools], err)) ||
	    !add_variable(&f, "XDG_CONFIG_HOME", err) || !add_variable(&f, "XDG_STATE_HOME", err))
		return NULL;
	fprintf(stderr, "Add this to %s:\n", f.client->place);

	g_autoptr(GRegex) slot = g_regex_new("@(COMMAND|ARGS|ENV)@", 0, 0, NULL);
	return g_regex_replace_eval(slot, data_text(f.client->template), -1, 0, 0, fill_in, &f,
				    err);
}
