#include "worker/agent/agent_worker.h"

#include "base/file.h"
#include "worker/agent/home.h"
#include "worker/agent/turn.h"

struct agent_worker {
	struct worker worker;
	struct agent_session session;
};

static bool take_turn(struct agent_session *session, struct answer *answer, GError **err)
{
	const struct worker_context *work = session->work;
	g_autofree char *home = agent_home_path(work->workspace, work->conversation_path);

	if (agent_session_answer(session)) {
		answer_set(answer, ANSWER_GIVEN, "%s", agent_session_answer(session));
		return false;
	}
	if (!file_exists(home))
		g_clear_pointer(&session->state.session, g_free);
	if (!file_make_folder(home, 0700, err))
		return false;
	if (json_has(work->agent, "acp"))
		return acp_turn(session, answer, err);
	return stdio_turn(session, answer, err);
}

static void converse(struct worker *worker, const char *message, struct answer *answer)
{
	struct agent_session *session = &((struct agent_worker *)worker)->session;
	g_autoptr(GError) error = NULL;

	while (agent_session_gather(session, message, &error) && take_turn(session, answer, &error))
		message = NULL;
	if (error && event_raised(session->work->cancel))
		answer->kind = ANSWER_CANCELLED;
	else if (error)
		answer_set(answer, ANSWER_FAILED, "%s", error->message);
}

static void agent_worker_free(struct worker *worker)
{
	struct agent_worker *agent = (struct agent_worker *)worker;

	agent_session_clear(&agent->session);
	g_free(agent);
}

struct worker *agent_worker_new(struct worker_context *work, GError **err)
{
	struct agent_session session;

	if (!agent_session_init(&session, work, err))
		return NULL;
	struct agent_worker *agent = g_new(struct agent_worker, 1);
	*agent = (struct agent_worker){ { converse, agent_worker_free }, session };
	return &agent->worker;
}
