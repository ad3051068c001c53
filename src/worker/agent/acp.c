/* The client's side of the Agent Client Protocol, version 1. */
#include "base/file.h"
#include "base/rpc/jsonrpc.h"
#include "base/mask.h"
#include "base/text.h"
#include "worker/agent/acp_permission.h"
#include "worker/agent/acp_updates.h"
#include "worker/agent/launch.h"
#include "worker/agent/process.h"
#include "worker/agent/turn.h"

#define PROTOCOL 1
#define MAX_NUDGES 3
#define MAX_CAUSE 600
#define GENERIC_ERROR "Internal error: "

struct acp {
	struct agent_session *saved;
	struct worker_context *work;
	struct agent *agent;
	struct answer *answer;
	char *session;
	cJSON *login_methods; /* that the agent offers, until we have tried them */
	bool refuses_servers; /* the agent takes no MCP server from us */
	bool briefed;	      /* the session knows its task */
	int nudges;	      /* how often the agent was told to go on after a denial */

	struct rpc_lines lines;	 /* of the agent's stdout */
	int request_id;		 /* of our last request */
	cJSON *response;	 /* to that request, once it has come */
	struct updates *updates; /* NULL unless a prompt is open */
	int covered;		 /* how many of our messages that prompt covers */
	bool denied;		 /* a permission was denied during that prompt */
	bool halted;		 /* the turn is over, and `answer` says why */
	bool broken;		 /* the agent sent a malformed message */
};

/* Takes the message. */
static void send_message(const struct acp *acp, cJSON *message)
{
	g_autofree char *line = rpc_format(message);

	agent_send(acp->agent, line);
	cJSON_Delete(message);
}

static void halt(struct acp *acp, enum answer_kind kind, const char *what)
{
	if (!acp->halted)
		answer_set(acp->answer, kind, "%s %s", acp->agent->name, what);
	acp->halted = true;
}

static void halt_at_token_cap(struct acp *acp)
{
	if (!acp->halted)
		agent_pause_at_token_cap(acp->agent, acp->answer);
	acp->halted = true;
}

static void on_request(struct acp *acp, const char *id, const cJSON *request)
{
	const cJSON *params = json_get(request, "params");
	enum permit permit = PERMIT_CANCELLED;

	if (!text_is(json_string(request, "method"), "session/request_permission")) {
		send_message(acp, rpc_error(id, RPC_METHOD_NOT_FOUND, "Method not found", NULL));
		return;
	}
	if (acp->updates && !acp->halted && !event_raised(acp->work->cancel)) {
		const cJSON *tool_call = updates_call(acp->updates, json_get(params, "toolCall"));
		permit = permit_decide(acp->saved, tool_call);
		if (permit == PERMIT_GIVEN)
			updates_log_call(acp->updates, json_get(params, "toolCall"));
		if (permit == PERMIT_DENIED)
			acp->denied = true;
		agent_limit_silence(acp->agent);
	}
	send_message(acp, rpc_result(id, permit_result(permit, json_get(params, "options"))));
}

/* Records that the agent has begun on the prompt. Only then will a resumed session have it. */
static bool record_heard(struct acp *acp, GError **err)
{
	logins_let_others_start(acp->agent->credentials->logins);
	acp->briefed = true;
	text_take(&acp->saved->state.session, g_strdup(acp->session));
	return agent_session_heard(acp->saved, acp->covered, err);
}

/* Updates that come while no prompt is open only replay the session, so they are ignored. */
static void on_update(struct acp *acp, const cJSON *params)
{
	if (!acp->updates || !text_is(json_string(params, "sessionId"), acp->session))
		return;
	const bool acted = acp->updates->acted;
	updates_take(acp->updates, json_get(params, "update"));
	if (acp->updates->acted && !acted)
		record_heard(acp, NULL);
	if (acp->updates->message->len > AGENT_MAX_TEXT)
		halt(acp, ANSWER_FAILED, "sent a message of over 32 MiB");
	else if (acp->updates->metered && acp->work->hooks->allowance(acp->work) <= 0)
		halt_at_token_cap(acp);
}

static void show_stray_line(const struct acp *acp, struct span line)
{
	g_autoptr(GString) text = g_string_new_len(line.start, (gssize)line.len);

	g_string_append_c(text, '\n');
	agent_log_stderr(acp->agent, span_of_string(text));
}

/*
 * An agent that could not read a request answers with an error whose id is null. Only one request
 * is open at a time, so that error is its response.
 */
static bool is_our_response(const struct acp *acp, const cJSON *message)
{
	const bool id_is_null = json_has(message, "id") && !json_get(message, "id");

	if (id_is_null)
		return json_get(message, "error") != NULL;
	return json_int(message, "id", -1) == acp->request_id;
}

/*
 * A line that is not JSON, such as a banner, does no harm. A malformed message ends the turn,
 * because it may be the response that we wait for.
 */
static void on_line(struct acp *acp, struct span line)
{
	g_autoptr(GError) error = NULL;

	if (line.start[strspn(line.start, " \t\r")] != '{') {
		show_stray_line(acp, line);
		return;
	}
	g_autoptr(cJSON) message = json_parse_bounded(line, &error);
	if (!message) {
		g_autofree char *what =
			g_strconcat("sent a malformed message: ", error->message, NULL);
		halt(acp, ANSWER_FAILED, what);
		acp->broken = true;
		return;
	}
	if (json_has(message, "method") && json_has(message, "id")) {
		const struct span id = span_get(line, "id");
		g_autofree char *id_text = g_strndup(id.start, id.len);
		on_request(acp, id_text, message);
	} else if (text_is(json_string(message, "method"), "session/update")) {
		on_update(acp, json_get(message, "params"));
	} else if (is_our_response(acp, message)) {
		acp->response = g_steal_pointer(&message);
	}
}

static bool awaits_response(const struct acp *acp)
{
	return !acp->response && !acp->broken;
}

static void take_lines(struct acp *acp)
{
	struct span line;

	while (awaits_response(acp) && rpc_lines_next(&acp->lines, &line))
		on_line(acp, line);
	rpc_lines_discard(&acp->lines);
}

/* The agent gets a short time to answer, so that its last text and token counts still arrive. */
static void cancel_prompt(struct acp *acp)
{
	cJSON *params = json_object("sessionId", acp->session, NULL);

	send_message(acp, rpc_notification("session/cancel", params));
	agent_limit_grace(acp->agent);
	while (awaits_response(acp) && agent_pump(acp->agent) == AGENT_GOES_ON)
		take_lines(acp);
}

static enum agent_state wait_for_response(struct acp *acp)
{
	take_lines(acp);
	while (!acp->response && !acp->halted) {
		const enum agent_state state = agent_pump(acp->agent);
		if (state != AGENT_GOES_ON)
			return state;
		take_lines(acp);
	}
	return AGENT_GOES_ON;
}

/*
 * Sends a request, taking `params`, and waits for `acp->response`, which may be an error.
 * Returns false if the turn was halted.
 */
static bool call(struct acp *acp, const char *method, cJSON *params)
{
	acp->request_id++;
	g_autofree char *id = g_strdup_printf("%d", acp->request_id);

	g_clear_pointer(&acp->response, cJSON_Delete);
	send_message(acp, rpc_request(id, method, params));
	const enum agent_state state = wait_for_response(acp);
	if (acp->updates) {
		if (state == AGENT_CANCELLED)
			halt(acp, ANSWER_CANCELLED, "was stopped");
		if (state == AGENT_AT_TOKEN_CAP)
			halt_at_token_cap(acp);
		if (state == AGENT_OUT_OF_TIME) {
			agent_pause_out_of_time(acp->agent, acp->answer);
			acp->halted = true;
		}
		if (acp->halted && awaits_response(acp))
			cancel_prompt(acp);
	}
	if (!acp->response && !acp->halted) {
		agent_give_up(acp->agent, state, acp->answer);
		acp->halted = true;
	}
	return !acp->halted;
}

/* 0 if the response is no error. */
static gint64 error_code_of(const struct acp *acp)
{
	return json_int(json_get(acp->response, "error"), "code", 0);
}

static bool wants_login(const struct acp *acp)
{
	return error_code_of(acp) == RPC_LOGIN_REQUIRED;
}

/* The error in the agent's response, without secrets. The caller frees. */
static char *describe_error(const struct acp *acp)
{
	const cJSON *error = json_get(acp->response, "error");
	const cJSON *data = json_get(error, "data");
	const char *detail = text_or(json_string(data, "details"), json_string(data, "message"));
	g_autoptr(GString) text = g_string_new(text_or(json_string(error, "message"), "an error"));

	/* ACP's libraries put this before every cause, which a card then has no room for. */
	if (g_str_has_prefix(text->str, GENERIC_ERROR))
		g_string_erase(text, 0, strlen(GENERIC_ERROR));
	if (detail)
		g_string_append_printf(text, ": %s", detail);
	mask_for_person(acp->work->secrets, text);
	return text_cut(text->str, MAX_CAUSE);
}

/* Halts the turn if the response to `method` is an error. */
static bool check_response(struct acp *acp, const char *method)
{
	if (!json_has(acp->response, "error"))
		return true;

	g_autofree char *cause = describe_error(acp);
	g_autofree char *what = NULL;
	if (wants_login(acp))
		what = g_strdup_printf("wants a login (%s); log in with the program itself, or "
				       "name its key under env, and then 'resume %s'",
				       cause, acp->work->spec->id);
	else if (text_is(method, "session/prompt"))
		what = g_strdup_printf("failed: %s", cause);
	else
		what = g_strdup_printf("failed at %s: %s", method, cause);
	halt(acp, ANSWER_FAILED, what);
	return false;
}

/* As call(), but an error response also halts the turn. */
static bool require(struct acp *acp, const char *method, cJSON *params)
{
	return call(acp, method, params) && check_response(acp, method);
}

static cJSON *session_params(const struct acp *acp, const char *session)
{
	cJSON *params =
		json_object("sessionId", session, "cwd", agent_launch_root(acp->work), NULL);
	const char *meta = "sessionMeta";

	json_set(params, "mcpServers", cJSON_CreateArray());
	if (acp->work->toolbox && !acp->refuses_servers) {
		json_push(params, "mcpServers", tool_server_for_acp(acp->work));
		meta = "toolsMeta";
	}
	json_set_copy(params, "_meta", json_get(acp->work->agent, meta));
	return params;
}

static bool offers_method(const cJSON *offered, const char *id)
{
	const cJSON *method;

	cJSON_ArrayForEach(method, offered)
		if (text_is(json_string(method, "id"), id))
			return true;
	return false;
}

/*
 * Some agents use an exported key only when they are told to. Where the user has a login, they are
 * not told, since the key would then be charged in its stead. Returns whether any method was tried.
 */
static bool authenticate(struct acp *acp)
{
	g_autoptr(cJSON) offered = g_steal_pointer(&acp->login_methods);
	const cJSON *id;
	bool tried = false;

	if (credentials_have_login(acp->agent->credentials))
		return false;
	cJSON_ArrayForEach(id, json_get(acp->work->agent, "authenticate")) {
		if (!offers_method(offered, id->valuestring))
			continue;
		tried = true;
		if (!call(acp, "authenticate", json_object("methodId", id->valuestring, NULL)) ||
		    !json_has(acp->response, "error"))
			break;
	}
	return tried;
}

/* As call(). */
static bool call_with_login(struct acp *acp, const char *method, const char *session)
{
	if (!call(acp, method, session_params(acp, session)))
		return false;
	if (!wants_login(acp) || !authenticate(acp))
		return true;
	return !acp->halted && call(acp, method, session_params(acp, session));
}

/* As call(). An agent that refuses our MCP server can still reach the tools from its shell. */
static bool call_to_open(struct acp *acp, const char *method, const char *session)
{
	if (!call_with_login(acp, method, session))
		return false;
	if (!acp->work->toolbox || acp->refuses_servers || error_code_of(acp) != RPC_INVALID_PARAMS)
		return true;
	acp->refuses_servers = true;
	if (!call(acp, method, session_params(acp, session)))
		return false;
	/* If this fails too, the server was not the cause. */
	acp->refuses_servers = !json_has(acp->response, "error");
	return true;
}

/* No capability is offered: the agent works with its own tools, inside the sandbox. */
static bool initialize(struct acp *acp)
{
	cJSON *params = cJSON_CreateObject();

	json_set_int(params, "protocolVersion", PROTOCOL);
	json_set(params, "clientCapabilities", cJSON_CreateObject());
	json_set(params, "clientInfo",
		 json_object("name", "dshboard", "version", PACKAGE_VERSION, NULL));
	if (!require(acp, "initialize", params))
		return false;

	const cJSON *result = json_get(acp->response, "result");
	acp->login_methods = cJSON_Duplicate(json_get(result, "authMethods"), true);
	if (json_int(result, "protocolVersion", 0) != PROTOCOL)
		halt(acp, ANSWER_FAILED, "does not speak version 1 of ACP");
	return !acp->halted;
}

/* The method with which the agent resumes a session, or NULL if it cannot. */
static const char *resume_method(const cJSON *initialize_result)
{
	const cJSON *capabilities = json_get(initialize_result, "agentCapabilities");

	if (json_has(json_get(capabilities, "sessionCapabilities"), "resume"))
		return "session/resume";
	if (json_bool(capabilities, "loadSession", false))
		return "session/load";
	return NULL;
}

/* Call this right after initialize(), because it reads that response. */
static bool resume_session(struct acp *acp)
{
	const char *session = acp->saved->state.session;
	const char *method = resume_method(json_get(acp->response, "result"));

	if (!session || !method)
		return false;
	if (!call_to_open(acp, method, session) || json_has(acp->response, "error"))
		return false;
	acp->session = g_strdup(session);
	acp->briefed = true;
	return true;
}

/*
 * Call this right after the session is opened, because it reads that response. In some modes an
 * agent asks a model about each command, although we would allow them all. If it refuses the other
 * mode, it works on in its own.
 */
static bool leave_costly_mode(struct acp *acp)
{
	const cJSON *modes = json_get(json_get(acp->response, "result"), "modes");
	const char *other = json_string(json_get(acp->work->agent, "replaceModes"),
					text_or(json_string(modes, "currentModeId"), ""));

	if (!other || !permit_allows_commands(acp->work))
		return true;
	return call(acp, "session/set_mode",
		    json_object("sessionId", acp->session, "modeId", other, NULL));
}

static bool open_session(struct acp *acp)
{
	agent_limit_start(acp->agent);
	if (!initialize(acp))
		return false;
	if (resume_session(acp))
		return leave_costly_mode(acp);
	if (acp->halted)
		return false;
	if (acp->saved->state.heard != AGENT_SESSION_NEVER && acp->work->brief)
		log_print(acp->work->log, LOG_NOTICE,
			  "its session cannot be resumed, so a new one gets the brief and notes");
	if (!call_to_open(acp, "session/new", NULL) || !check_response(acp, "session/new"))
		return false;
	acp->saved->state.cost = 0;
	acp->session = g_strdup(json_string(json_get(acp->response, "result"), "sessionId"));
	if (!acp->session)
		halt(acp, ANSWER_FAILED, "opened a session without an id");
	return !acp->halted && leave_costly_mode(acp);
}

static char *prompt_text(const struct acp *acp, GError **err)
{
	if (acp->briefed)
		return agent_session_news(acp->saved);
	return agent_session_whole(acp->saved, err);
}

static cJSON *prompt_params(const struct acp *acp, const char *text)
{
	cJSON *params = json_object("sessionId", acp->session, NULL);

	json_push(params, "prompt", json_object("type", "text", "text", text, NULL));
	return params;
}

static bool conclude(struct acp *acp, const struct updates *updates, GError **err)
{
	const char *reason = json_string(json_get(acp->response, "result"), "stopReason");
	const bool ended = text_is(reason, "end_turn");
	const bool gave_answer = ended && !updates->message_over;

	/* Most agents end their turn at a denial, and would never report. */
	if (acp->denied && !gave_answer && acp->nudges < MAX_NUDGES) {
		acp->nudges++;
		return agent_session_say(
			acp->saved,
			"That was denied. Do without it, or report that you are blocked.", err);
	}
	if (ended)
		return agent_session_answered(acp->saved, acp->covered, updates->message->str, err);
	if (text_is(reason, "max_tokens") || text_is(reason, "max_turn_requests")) {
		halt(acp, ANSWER_PAUSED, "has reached its own limit of tokens or requests");
	} else if (text_is(reason, "refusal")) {
		/* An agent that refuses forgets the prompt, which may have been the brief. */
		g_clear_pointer(&acp->saved->state.session, g_free);
		halt(acp, ANSWER_FAILED, "refused the task");
	} else {
		halt(acp, ANSWER_FAILED, "broke off its turn");
	}
	return true;
}

static bool prompt(struct acp *acp, GError **err)
{
	g_autofree char *text = prompt_text(acp, err);
	g_auto(Updates) updates;

	updates_init(&updates, acp->saved, acp->agent->credentials->meter);
	if (!text)
		return false;
	if (acp->work->hooks->allowance(acp->work) <= 0) {
		halt_at_token_cap(acp);
		return true;
	}
	acp->updates = &updates;
	acp->covered = agent_session_count(acp->saved);
	acp->denied = false;
	acp->work->hooks->activity(acp->work, "working");
	agent_limit_silence(acp->agent);
	const bool answered = require(acp, "session/prompt", prompt_params(acp, text));
	acp->updates = NULL;
	updates_finish(&updates, json_get(acp->response, "result"));
	if (!answered)
		return true;
	if (!record_heard(acp, err) || !conclude(acp, &updates, err))
		return false;
	return agent_session_gather(acp->saved, NULL, err);
}

static bool prompt_until_answered(struct acp *acp, GError **err)
{
	while (!acp->halted && !agent_session_answer(acp->saved))
		if (!prompt(acp, err))
			return false;
	return true;
}

/* Closing its input lets the agent save its session. One that does not exit then is ended. */
static void end_agent(struct agent *agent)
{
	agent->closes_input = true;
	agent_limit_grace(agent);
	while (!agent->queued && agent_pump(agent) == AGENT_GOES_ON)
		g_string_truncate(agent->output, 0);
	agent_end(agent);
}

/* Of two agents that refresh a login at the same moment, one may be refused. */
static bool lost_its_login_to_another(const struct acp *acp)
{
	return acp->halted && json_has(acp->response, "error") &&
	       acp->answer->kind == ANSWER_FAILED &&
	       logins_were_renewed_elsewhere(acp->agent->credentials->logins);
}

bool acp_turn(struct agent_session *saved, struct answer *answer, GError **err)
{
	g_autoptr(Agent) agent = agent_start(saved->work, NULL, err);
	struct acp acp = { saved, saved->work, agent, answer };
	const bool had_session = saved->state.session != NULL;
	bool ok = agent != NULL;
	bool may_try_again = false;

	if (agent) {
		acp.lines.buffer = agent->output;
		if (open_session(&acp))
			ok = prompt_until_answered(&acp, err);
		end_agent(agent);
		may_try_again = lost_its_login_to_another(&acp);
		/* A refreshed login is taken from its home before that may be removed. */
		g_clear_pointer(&agent, agent_free);
	}
	/* Chat goes on for days, in which its copy of the login may expire. */
	if (wants_login(&acp) && had_session && saved->work->toolbox)
		may_try_again = true;
	/* An agent that never got going needs the user's present settings or login next time. */
	if (wants_login(&acp) || !saved->state.session)
		agent_session_reset_agent(saved);
	cJSON_Delete(acp.response);
	cJSON_Delete(acp.login_methods);
	g_free(acp.session);
	if (!ok || !agent_session_save(saved, err))
		return false;
	if (may_try_again) {
		log_print(saved->work->log, LOG_NOTICE, "its copy of your login is made anew");
		answer_clear(answer);
		return true;
	}
	return !acp.halted;
}
