/* The client's side of the Agent Client Protocol, version 1. */
#include "base/file.h"
#include "base/text.h"
#include "worker/agent.h"
#include "worker/permit.h"
#include "worker/quarters.h"
#include "worker/secrets.h"
#include "worker/updates.h"

#define PROTOCOL 1
#define NEEDS_LOGIN (-32000)
#define MAX_NUDGES 3

struct acp {
	struct dialogue *dialogue;
	struct work *work;
	struct agent *agent;
	struct answer *answer;
	char *session;
	bool briefed; /* the session knows its task */
	int nudges;

	int id;			 /* of our last request */
	cJSON *response;	 /* to it */
	size_t scanned;		 /* bytes of `heard` that hold no line feed */
	struct updates *updates; /* while a prompt is open */
	int covered;		 /* things said, by that prompt */
	bool denied;		 /* a permission, in this prompt */
	bool halted;		 /* `answer` is set */
	bool broken;		 /* it does not speak the protocol */
};

/* Takes `value`. `id` is JSON, or absent for a notification. */
static void send_message(const struct acp *acp, struct span id, const char *method,
			 const char *member, cJSON *value)
{
	g_autoptr(GString) line = g_string_new("{\"jsonrpc\":\"2.0\",");

	if (id.start)
		g_string_append_printf(line, "\"id\":%.*s,", (int)id.len, id.start);
	if (method)
		g_string_append_printf(line, "\"method\":\"%s\",", method);
	g_string_append_printf(line, "\"%s\":", member);
	json_append(line, value);
	agent_send(acp->agent, g_string_append(line, "}\n")->str);
	cJSON_Delete(value);
}

static void halt(struct acp *acp, enum answer_kind kind, const char *what)
{
	if (!acp->halted)
		answer_set(acp->answer, kind, "%s %s", acp->agent->name, what);
	acp->halted = true;
}

static void halt_at_token_cap(struct acp *acp)
{
	if (acp->halted)
		return;
	halt(acp, ANSWER_PAUSED, "has brought the plan to maxPlanTokens");
	acp->answer->at_token_cap = true;
}

static void on_request(struct acp *acp, struct span id, const cJSON *request)
{
	const cJSON *params = json_get(request, "params");
	enum permit permit = PERMIT_CANCELLED;

	if (!text_is(json_string(request, "method"), "session/request_permission")) {
		cJSON *error = json_object("message", "Method not found", NULL);
		json_set_int(error, "code", -32601);
		send_message(acp, id, NULL, "error", error);
		return;
	}
	if (acp->updates && !acp->halted && !flag_raised(acp->work->cancel)) {
		permit = permit_decide(acp->dialogue,
				       updates_call(acp->updates, json_get(params, "toolCall")));
		acp->denied |= permit == PERMIT_DENIED;
		agent_limit_silence(acp->agent);
	}
	send_message(acp, id, NULL, "result", permit_result(permit, json_get(params, "options")));
}

/* Only a prompt that the agent has taken up is sure to be in its session when that is resumed. */
static bool note_heard(struct acp *acp, GError **err)
{
	acp->briefed = true;
	json_set_string(acp->dialogue->kept, "session", acp->session);
	return dialogue_heard(acp->dialogue, acp->covered, err);
}

/* Outside a prompt, updates are a replay of what we have seen. */
static void on_update(struct acp *acp, const cJSON *params)
{
	if (!acp->updates || !text_is(json_string(params, "sessionId"), acp->session))
		return;
	const bool acted = acp->updates->acted;
	updates_take(acp->updates, json_get(params, "update"));
	if (acp->updates->acted && !acted)
		note_heard(acp, NULL);
	if (acp->updates->message->len > AGENT_MAX_TEXT)
		halt(acp, ANSWER_FAILED, "sent a message of over 32 MiB");
	else if (acp->updates->metered && acp->work->hooks->allowance(acp->work) <= 0)
		halt_at_token_cap(acp);
}

/* A banner does no harm, but a broken message may be the one that we wait for. */
static void on_line(struct acp *acp, struct span line)
{
	g_autoptr(GError) error = NULL;

	if (line.start[strspn(line.start, " \t\r")] != '{') {
		agent_complains(acp->agent, line);
		return;
	}
	g_autoptr(GString) text = g_string_new_len(line.start, (gssize)line.len - 1);
	g_autoptr(cJSON) message = json_parse_bounded(span_of_string(text), &error);
	const struct span id = message ? span_get(span_of_string(text), "id") : (struct span){ 0 };
	if (!message) {
		g_autofree char *what =
			g_strconcat("sent a malformed message: ", error->message, NULL);
		halt(acp, ANSWER_FAILED, what);
		acp->broken = true;
	} else if (json_has(message, "method") && json_has(message, "id")) {
		on_request(acp, id, message);
	} else if (text_is(json_string(message, "method"), "session/update")) {
		on_update(acp, json_get(message, "params"));
	} else if (json_int(message, "id", -1) == acp->id ||
		   (!json_has(message, "id") && json_has(message, "error") && id.start)) {
		acp->response = g_steal_pointer(&message);
	}
}

static void take_lines(struct acp *acp)
{
	GString *heard = acp->agent->heard;
	size_t start = 0;

	while (!acp->response && !acp->broken) {
		const char *end =
			memchr(heard->str + acp->scanned, '\n', heard->len - acp->scanned);
		acp->scanned = end ? (size_t)(end - heard->str) + 1 : heard->len;
		if (!end)
			break;
		on_line(acp, (struct span){ heard->str + start, acp->scanned - start });
		start = acp->scanned;
	}
	if (start)
		g_string_erase(heard, 0, (gssize)start);
	acp->scanned -= start;
}

/* The first step of stopping; the last words and counts of the turn still come in. */
static void cancel_prompt(struct acp *acp)
{
	send_message(acp, (struct span){ 0 }, "session/cancel", "params",
		     json_object("sessionId", acp->session, NULL));
	agent_limit_grace(acp->agent);
	while (!acp->response && !acp->broken && agent_pump(acp->agent) == AGENT_GOES_ON)
		take_lines(acp);
}

/* Takes `params`. True if there is a `response`, which may be an error; else it is halted. */
static bool call(struct acp *acp, const char *method, cJSON *params)
{
	g_autofree char *id = g_strdup_printf("%d", ++acp->id);
	enum agent_state state = AGENT_GOES_ON;

	g_clear_pointer(&acp->response, cJSON_Delete);
	send_message(acp, span_of(id), method, "params", params);
	take_lines(acp);
	while (!acp->response && !acp->halted && (state = agent_pump(acp->agent)) == AGENT_GOES_ON)
		take_lines(acp);
	if (state == AGENT_CANCELLED && acp->updates)
		halt(acp, ANSWER_CANCELLED, "was stopped");
	if (acp->halted && acp->updates && !acp->response && !acp->broken)
		cancel_prompt(acp);
	if (!acp->response && !acp->halted) {
		agent_give_up(acp->agent, state, acp->answer);
		acp->halted = true;
	}
	return !acp->halted;
}

static bool wants_login(const struct acp *acp)
{
	return json_int(json_get(acp->response, "error"), "code", 0) == NEEDS_LOGIN;
}

/* As call(), but an error halts it too. */
static bool require(struct acp *acp, const char *method, cJSON *params)
{
	if (!call(acp, method, params) || !json_has(acp->response, "error"))
		return !acp->halted;

	const cJSON *error = json_get(acp->response, "error"), *data = json_get(error, "data");
	const char *detail = text_or(json_string(data, "details"), json_string(data, "message"));
	g_autofree char *all = g_strconcat(text_or(json_string(error, "message"), "an error"),
					   detail ? ": " : NULL, detail, NULL);
	g_autofree char *safe = secrets_redacted(acp->work->secrets, all);
	g_autofree char *cause = text_cut(safe, 600);
	g_autofree char *what =
		wants_login(acp)
			? g_strdup_printf("wants a login (%s); log in with the program itself, or "
					  "name its key under env, and then 'resume %s'",
					  cause, acp->work->spec->id)
			: g_strdup_printf("failed at %s: %s", method, cause);
	halt(acp, ANSWER_FAILED, what);
	return false;
}

static cJSON *session_params(const struct acp *acp, const char *session)
{
	cJSON *params = json_object("sessionId", session, "cwd", quarters_root(acp->work), NULL);

	json_set(params, "mcpServers", cJSON_CreateArray());
	return params;
}

/* No capability is offered: the agent works with its own tools, inside the sandbox. */
static bool initialize(struct acp *acp)
{
	cJSON *params = cJSON_CreateObject();

	json_set_int(params, "protocolVersion", PROTOCOL);
	json_set(params, "clientCapabilities", cJSON_CreateObject());
	json_set(params, "clientInfo",
		 json_object("name", "dshboard", "version", PACKAGE_VERSION, NULL));
	if (require(acp, "initialize", params) &&
	    json_int(json_get(acp->response, "result"), "protocolVersion", 0) != PROTOCOL)
		halt(acp, ANSWER_FAILED, "does not speak version 1 of ACP");
	return !acp->halted;
}

static void resume_session(struct acp *acp)
{
	const char *session = json_string(acp->dialogue->kept, "session");
	const cJSON *can = json_get(json_get(acp->response, "result"), "agentCapabilities");
	const char *method = json_has(json_get(can, "sessionCapabilities"), "resume")
				     ? "session/resume"
			     : json_bool(can, "loadSession", false) ? "session/load"
								    : NULL;

	if (session && method && call(acp, method, session_params(acp, session)) &&
	    !json_has(acp->response, "error")) {
		acp->session = g_strdup(session);
		acp->briefed = true;
	} else if (json_has(acp->dialogue->kept, "heard") && !acp->halted) {
		stream_print(
			acp->work->stream, STREAM_NOTICE,
			"its session cannot be resumed, so a new one gets the brief and notes");
	}
}

static bool open_session(struct acp *acp)
{
	agent_limit_start(acp->agent);
	if (initialize(acp))
		resume_session(acp);
	if (acp->session || acp->halted || !require(acp, "session/new", session_params(acp, NULL)))
		return !acp->halted;
	json_set(acp->dialogue->kept, "cost", NULL);
	acp->session = g_strdup(json_string(json_get(acp->response, "result"), "sessionId"));
	if (!acp->session)
		halt(acp, ANSWER_FAILED, "opened a session without an id");
	return !acp->halted;
}

static cJSON *prompt_params(const struct acp *acp)
{
	g_autofree char *text =
		acp->briefed ? dialogue_news(acp->dialogue) : dialogue_whole(acp->dialogue);
	cJSON *params = json_object("sessionId", acp->session, NULL);

	json_push(params, "prompt", json_object("type", "text", "text", text, NULL));
	return params;
}

static bool conclude(struct acp *acp, const struct updates *updates, GError **err)
{
	const char *reason = json_string(json_get(acp->response, "result"), "stopReason");
	const bool ended = text_is(reason, "end_turn");

	/* Most agents end their turn at a denial, and would never report. */
	if (acp->denied && (updates->message_over || !ended) && acp->nudges++ < MAX_NUDGES)
		return dialogue_say(
			acp->dialogue,
			"That was denied. Do without it, or report that you are blocked.", err);
	if (ended)
		return dialogue_answered(acp->dialogue, acp->covered, updates->message->str, err);
	if (text_is(reason, "max_tokens") || text_is(reason, "max_turn_requests")) {
		halt(acp, ANSWER_PAUSED, "has reached its own limit of tokens or requests");
		return true;
	}
	/* After a refusal it has forgotten the prompt, which may have been the brief. */
	if (text_is(reason, "refusal"))
		json_set(acp->dialogue->kept, "session", NULL);
	halt(acp, ANSWER_FAILED,
	     text_is(reason, "refusal") ? "refused the task" : "broke off its turn");
	return true;
}

static bool prompt(struct acp *acp, GError **err)
{
	g_auto(Updates) updates;

	updates_init(&updates, acp->dialogue);
	if (acp->work->hooks->allowance(acp->work) <= 0) {
		halt_at_token_cap(acp);
		return true;
	}
	acp->updates = &updates;
	acp->covered = dialogue_count(acp->dialogue);
	acp->denied = false;
	acp->work->hooks->activity(acp->work, "working");
	agent_limit_silence(acp->agent);
	const bool answered = require(acp, "session/prompt", prompt_params(acp));
	acp->updates = NULL;
	updates_finish(&updates, json_get(acp->response, "result"));
	if (!answered)
		return true;
	return note_heard(acp, err) && conclude(acp, &updates, err) &&
	       dialogue_gather(acp->dialogue, NULL, err);
}

/* The end of its input lets it save its session; not every agent leaves then. */
static void take_leave(struct agent *agent)
{
	agent->closes_input = true;
	agent_limit_grace(agent);
	while (!agent->queued && agent_pump(agent) == AGENT_GOES_ON)
		g_string_truncate(agent->heard, 0);
	agent_end(agent);
}

bool acp_turn(struct dialogue *dialogue, struct answer *answer, GError **err)
{
	g_autoptr(Agent) agent = agent_start(dialogue->work, NULL, err);
	struct acp acp = { dialogue, dialogue->work, agent, answer };
	bool ok = agent != NULL;

	if (ok && open_session(&acp))
		while (ok && !acp.halted && !dialogue_answer(dialogue))
			ok = prompt(&acp, err);
	if (agent)
		take_leave(agent);
	/* The cure for an agent that never got going is in the user's settings or login. */
	if (wants_login(&acp) || !json_has(dialogue->kept, "session"))
		dialogue_evict(dialogue);
	cJSON_Delete(acp.response);
	g_free(acp.session);
	return ok && dialogue_save(dialogue, err) && !acp.halted;
}
