/* A command agent: one run for each turn, with the brief as its input and its stdout as answer. */
#include "base/text.h"
#include "worker/agent/launch.h"
#include "worker/agent/process.h"
#include "worker/agent/turn.h"

static bool takes_a_file(const cJSON *entry)
{
	g_auto(GStrv) argv = json_texts(catalog_agent_argv(entry));

	return g_strv_contains(text_list(argv), AGENT_LAUNCH_BRIEF);
}

/* Copies the agent's stdout to the log as it arrives, until the agent stops. */
static enum agent_state log_output(struct agent *agent)
{
	const GString *output = agent->output;
	size_t logged = 0;

	for (;;) {
		const enum agent_state state = agent_pump(agent);
		if (state != AGENT_GOES_ON)
			return state;
		if (logged == 0 && output->len > 0) {
			agent->work->hooks->activity(agent->work, "writing");
			logins_let_others_start(agent->credentials->logins);
		}
		log_write(agent->work->log, LOG_TEXT,
			  (struct span){ output->str + logged, output->len - logged });
		logged = output->len;
	}
}

bool stdio_turn(struct agent_session *session, struct answer *answer, GError **err)
{
	struct worker_context *work = session->work;
	const int count = agent_session_count(session);
	g_autofree char *prompt = agent_session_whole(session, err);
	g_autoptr(GString) text = g_string_new(NULL);

	if (!prompt)
		return false;
	g_autoptr(Agent) agent = agent_start(work, prompt, err);
	if (!agent)
		return false;
	agent->closes_input = true;
	agent->stderr_is_activity = true;
	if (!takes_a_file(work->agent))
		agent_send(agent, prompt);
	agent_limit_silence(agent);

	const enum agent_state state = log_output(agent);
	if (state != AGENT_EXITED || agent_end(agent) != 0 || agent->queued) {
		agent_give_up(agent, state, answer);
		/* A refreshed login is taken from its home before that is removed. */
		g_clear_pointer(&agent, agent_free);
		agent_session_reset_agent(session);
		return false;
	}
	text_append_clean(text, agent->output->str, agent->output->len, TEXT_BLOCK);
	return agent_session_answered(session, count, text->str, err);
}
