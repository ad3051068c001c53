#include "worker/agent/acp_permission.h"

#include "base/file.h"
#include "base/mask.h"
#include "base/text.h"
#include "plan/scope.h"
#include "worker/agent/launch.h"
#include "worker/agent/relay/logins.h"
#include "worker/agent/tool_server.h"
#include "worker/toolbox.h"

#define LONGEST_CALL 2000

enum plan_ruling {
	PLAN_ALLOWS,
	PLAN_DENIES,
	PLAN_LEAVES_OPEN,
};

#define WORDS(...) ((const char *const[]){ __VA_ARGS__, NULL })

static void add_path(GPtrArray *paths, const char *root, const char *given)
{
	if (!given)
		return;
	g_autofree char *full = g_canonicalize_filename(given, root);
	if (!file_is_within(full, root))
		g_ptr_array_add(paths, g_steal_pointer(&full));
	else if (text_is(full, root))
		g_ptr_array_add(paths, g_strdup("."));
	else
		g_ptr_array_add(paths, g_strdup(full + strlen(root) + 1));
}

/* The paths that the call names. A path within the project is relative to the project's root. */
static GPtrArray *paths_of(const struct worker_context *work, const cJSON *call)
{
	GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
	const char *root = agent_launch_root(work);
	const cJSON *item;

	for (const char *const *list = WORDS("locations", "content"); *list; list++)
		cJSON_ArrayForEach(item, json_get(call, *list))
			add_path(paths, root, json_string(item, "path"));
	return paths;
}

/* Codex's title is the script that its command gives to a shell. */
static bool title_shows_command(const char *title, const char *command)
{
	g_autoptr(GRegex) shell = g_regex_new("^(/usr)?/bin/(ba|z)?sh -l?c ", G_REGEX_RAW, 0, NULL);
	g_autofree char *script = g_regex_replace_literal(shell, command, -1, 0, "", 0, NULL);

	return strstr(title, text_or(script, command)) != NULL;
}

char *permit_describe(const struct worker_context *work, const cJSON *call)
{
	g_autoptr(GPtrArray) paths = paths_of(work, call);
	g_autoptr(GString) out = g_string_new(json_string(call, "title"));
	g_auto(GStrv) words = json_texts(json_get(json_get(call, "rawInput"), "command"));
	g_autofree char *command = g_strjoinv(" ", words);

	if (!out->len)
		g_string_append(out, text_or(json_string(call, "kind"), ""));
	if (!title_shows_command(out->str, command))
		g_string_append_printf(out, " %s", command);
	for (guint i = 0; i < paths->len && out->len <= LONGEST_CALL; i++)
		if (!strstr(out->str, paths->pdata[i]))
			g_string_append_printf(out, " %s", (const char *)paths->pdata[i]);
	mask_for_person(work->secrets, out);

	g_autofree char *line = text_clean(out->str, TEXT_LINE);
	return text_cut(g_strstrip(line), LONGEST_CALL);
}

/* Whether `text` matches, with a tool of the toolbox as the pattern's group. */
static bool names_our_tool(const struct worker_context *work, const char *pattern, const char *text)
{
	g_autoptr(GRegex) regex = g_regex_new(pattern, 0, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;

	if (!text || !g_regex_match(regex, text, 0, &match))
		return false;
	g_autofree char *name = g_match_info_fetch(match, 1);
	return toolbox_has(work->toolbox, name);
}

/* ACP has no field for a tool's name, so each agent has its own way to give it. */
bool permit_is_for_toolbox(const struct worker_context *work, const cJSON *call)
{
	static const char *const titles[] = {
		"^" TOOL_SERVER_NAME ": (\\w+)$",      /* Claude Code */
		"^Tool: " TOOL_SERVER_NAME "/(\\w+)$", /* Codex */
		"^" TOOL_SERVER_NAME "_(\\w+)$",       /* opencode */
	};
	const char *title = json_string(call, "title");
	const cJSON *meta = json_get(call, "_meta");
	const char *qwen_name = json_string(meta, "toolName");
	const cJSON *gemini_call = json_get(json_get(meta, "gemini-cli"), "mcp");

	/* A model chooses the title of a command. */
	if (!work->toolbox || !text_is(text_or(json_string(call, "kind"), "other"), "other"))
		return false;
	/* With these two, a model can choose the title of any call. */
	if (gemini_call)
		return text_is(json_string(gemini_call, "server_name"), TOOL_SERVER_NAME);
	if (qwen_name)
		return names_our_tool(work, "^mcp__" TOOL_SERVER_NAME "__(\\w+)$", qwen_name);
	/* Codex asks for permission in a call of its own. */
	if (text_is(title, "Approve MCP tool call"))
		return text_is(json_string(json_get(call, "rawInput"), "server_name"),
			       TOOL_SERVER_NAME);
	for (size_t i = 0; i < COUNT(titles); i++)
		if (names_our_tool(work, titles[i], title))
			return true;
	return false;
}

/*
 * A reader's copy is thrown away, so its commands have no effect unless they have the network. An
 * agent shares its own network with its commands, which a person sees when approving a task. Its
 * provider does not count, since that is told all that the agent reads anyway.
 */
bool permit_allows_commands(const struct worker_context *work)
{
	const bool has_network =
		spec_has_network(work->spec) || network_allows_any(network_read(work->agent));

	if (!work->workspace->config->sandbox)
		return false;
	return work->spec->writes || work->approved_by_person || !has_network;
}

/*
 * The sandbox and the relay hold a fetch to what a command may reach, so a person's yes would add
 * nothing. Only with a shared login can the provider fetch without the relay's knowledge.
 */
static bool allows_fetching(const struct worker_context *work)
{
	if (spec_has_network(work->spec))
		return true;
	return work->kind == JOB_TASK && permit_allows_commands(work) &&
	       !logins_exist(work->agent, LOGIN_SHARED);
}

/* As with the built-in worker, a writer may edit within its scopes and run commands. */
static enum plan_ruling consult_plan(const struct worker_context *work, const cJSON *call)
{
	const struct task_spec *spec = work->spec;
	const char *kind = text_or(json_string(call, "kind"), "other");
	g_autoptr(GPtrArray) paths = paths_of(work, call);
	bool in_project = true;
	bool in_scope = paths->len > 0;
	bool only_outside = paths->len > 0;
	bool allowed = false;

	for (guint i = 0; i < paths->len; i++) {
		if (g_path_is_absolute(paths->pdata[i]))
			in_project = false;
		else
			only_outside = false;
		if (!in_project || !scope_covers(spec->scopes, paths->pdata[i]))
			in_scope = false;
	}
	if (g_strv_contains(WORDS("read", "search", "think"), kind)) {
		allowed = in_project || permit_allows_commands(work);
	} else if (g_strv_contains(WORDS("edit", "delete", "move"), kind)) {
		/* A scratch file, as in /tmp, goes with the sandbox, and a command could write it.
		 */
		if (only_outside && permit_allows_commands(work))
			return PLAN_ALLOWS;
		if (!spec->writes)
			return PLAN_DENIES;
		allowed = in_scope;
	} else if (g_strv_contains(WORDS("execute", "switch_mode"), kind)) {
		allowed = permit_allows_commands(work);
	} else if (text_is(kind, "fetch")) {
		allowed = allows_fetching(work);
	}
	if (allowed)
		return PLAN_ALLOWS;
	/* A person is waiting for the answer of any job that is no task, and is not asked. */
	return work->kind == JOB_TASK ? PLAN_LEAVES_OPEN : PLAN_DENIES;
}

static enum permit ask(struct agent_session *session, const char *what)
{
	struct worker_context *work = session->work;
	g_autofree char *question =
		g_strdup_printf("%s asks to: %s; 'say %s yes' allows it, and anything else denies",
				work->agent->string, what, work->spec->id);

	log_print(work->log, LOG_NOTICE, "%s", question);
	g_autofree char *reply = work->hooks->ask(work, question);
	if (!reply)
		return PERMIT_CANCELLED;
	if (g_regex_match_simple("^\\s*(y|yes|ok|allow)[\\s.!]*$", reply, G_REGEX_CASELESS, 0))
		return PERMIT_GIVEN;
	if (!g_regex_match_simple("^\\s*(n|no|deny)?[\\s.!]*$", reply, G_REGEX_CASELESS, 0)) {
		g_autofree char *note = g_strdup_printf("A person denied '%s': %s", what, reply);
		agent_session_say(session, note, NULL);
	}
	return PERMIT_DENIED;
}

enum permit permit_decide(struct agent_session *session, const cJSON *call)
{
	const struct worker_context *work = session->work;
	g_autofree char *what = permit_describe(work, call);
	enum plan_ruling ruling = PLAN_DENIES;
	enum permit permit = PERMIT_DENIED;
	const char *decider = "the plan";

	/* The toolbox has its own gate, and logs the call. */
	if (permit_is_for_toolbox(work, call))
		return PERMIT_GIVEN;
	if (work->kind != JOB_TASK)
		decider = "dshboard";
	if (*what)
		ruling = consult_plan(work, call);
	/* The log has the call itself, and a notice would only repeat it. */
	if (ruling == PLAN_ALLOWS)
		return PERMIT_GIVEN;
	if (ruling == PLAN_LEAVES_OPEN) {
		permit = ask(session, what);
		decider = "a person";
	}
	if (permit != PERMIT_CANCELLED)
		log_print(work->log, LOG_NOTICE, "%s by %s: %s",
			  permit == PERMIT_GIVEN ? "allowed" : "denied", decider,
			  text_or(what, "a request that does not say what for"));
	return permit;
}

cJSON *permit_result(enum permit permit, const cJSON *options)
{
	static const char *const kinds[][3] = {
		[PERMIT_GIVEN] = { "allow_once", "allow_always" },
		[PERMIT_DENIED] = { "reject_once", "reject_always" },
		[PERMIT_CANCELLED] = { NULL },
	};
	cJSON *result = cJSON_CreateObject();
	const char *id = NULL;
	const cJSON *option;

	for (const char *const *kind = kinds[permit]; *kind; kind++)
		cJSON_ArrayForEach(option, options)
			if (!id && text_is(json_string(option, "kind"), *kind))
				id = json_string(option, "optionId");
	json_set(result, "outcome",
		 json_object("outcome", id ? "selected" : "cancelled", "optionId", id, NULL));
	return result;
}
