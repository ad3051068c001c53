#include "worker/agent/process.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/mask.h"
#include "base/text.h"
#include "worker/agent/launch.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

#define START_MS 120000
#define SILENCE_MS 3600000
#define PLANNING_MS 1800000
#define GRACE_MS 1500
#define KEPT_ERRORS 65536
#define QUOTED_ERRORS 400

struct agent *agent_start(struct worker_context *work, const char *brief, GError **err)
{
	g_autoptr(ToolServer) tools = NULL;
	g_autoptr(Credentials) credentials = credentials_new(work);
	struct started_program started;

	work->hooks->activity(work, "starting");
	if (work->toolbox) {
		tools = tool_server_new(work, err);
		if (!tools)
			return NULL;
	}
	if (!agent_launch_start(work, brief, credentials, &started, err))
		return NULL;
	if (started.queued)
		work->hooks->activity(work, "in the launcher's queue");

	struct agent *agent = g_new(struct agent, 1);
	*agent = (struct agent){ .work = work,
				 .name = work->agent->string,
				 .output = g_string_new(NULL),
				 .process = started.process,
				 .tools = g_steal_pointer(&tools),
				 .credentials = g_steal_pointer(&credentials),
				 .unsent = g_string_new(NULL),
				 .errors = g_string_new(NULL),
				 .started_at = clock_ticks(),
				 .queued = started.queued };
	return agent;
}

int agent_end(struct agent *agent)
{
	if (!agent->ended)
		agent->status = process_end(&agent->process);
	agent->ended = true;
	return agent->status;
}

void agent_free(struct agent *agent)
{
	if (!agent)
		return;
	agent_end(agent);
	credentials_free(agent->credentials);
	tool_server_free(agent->tools);
	g_string_free(agent->output, TRUE);
	g_string_free(agent->unsent, TRUE);
	g_string_free(agent->errors, TRUE);
	g_free(agent);
}

void agent_send(struct agent *agent, const char *text)
{
	if (agent->process.in >= 0)
		g_string_append(agent->unsent, text);
}

void agent_limit_start(struct agent *agent)
{
	agent->timing = AGENT_DEADLINE;
	agent->limit = json_int(agent->work->agent, "startTimeoutMs", START_MS);
	agent->since = clock_ticks();
}

void agent_limit_silence(struct agent *agent)
{
	agent->timing = AGENT_SILENCE;
	agent->limit = json_int(agent->work->agent, "silenceTimeoutMs", SILENCE_MS);
	agent->since = clock_ticks();
}

void agent_limit_grace(struct agent *agent)
{
	agent->timing = AGENT_GRACE;
	agent->limit = GRACE_MS;
	agent->since = clock_ticks();
}

static void write_input(struct agent *a)
{
	const ssize_t put =
		write(a->process.in, a->unsent->str + a->sent, a->unsent->len - a->sent);

	if (put < 0 && errno != EAGAIN && errno != EINTR)
		file_close(&a->process.in);
	if (put > 0)
		a->sent += (size_t)put;
	if (a->sent == a->unsent->len || a->process.in < 0) {
		g_string_truncate(a->unsent, 0);
		a->sent = 0;
	}
}

static void restart_silence(struct agent *a)
{
	if (a->timing == AGENT_SILENCE)
		a->since = clock_ticks();
}

static void read_output(struct agent *a)
{
	char block[65536];
	size_t len = process_read(&a->process.out, block, sizeof(block));

	if (a->queued && process_take_mark(block, &len)) {
		a->queued = false;
		a->since = a->started_at = clock_ticks();
		a->work->hooks->activity(a->work, "starting");
	}
	a->out_bytes += (gint64)len;
	g_string_append_len(a->output, block, (gssize)len);
	restart_silence(a);
}

void agent_log_stderr(struct agent *a, struct span text)
{
	/* In Chat, a program's warnings at each start would come between question and answer. */
	const bool shown = a->error_bytes < AGENT_SHOWN_ERRORS && a->work->kind != JOB_CHAT;

	a->error_bytes += (gint64)text.len;
	if (shown)
		log_write(a->work->log, LOG_OUTPUT, text);
	if (shown && a->error_bytes >= AGENT_SHOWN_ERRORS)
		log_print(a->work->log, LOG_NOTICE, "the rest of its stderr is left out");
	g_string_append_len(a->errors, text.start, (gssize)text.len);
	if (a->errors->len > KEPT_ERRORS)
		g_string_erase(a->errors, 0, (gssize)(a->errors->len - KEPT_ERRORS));
}

/* Some programs print timings at every start, which would fill a small pane. */
static void log_without_noise(struct agent *a, struct span text, const char *pattern)
{
	g_autoptr(GRegex) noise = g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
	g_autofree char *whole = g_strndup(text.start, text.len);
	g_autofree char *rest = g_regex_replace_literal(noise, whole, -1, 0, "", 0, NULL);

	agent_log_stderr(a, span_of(text_or(rest, "")));
}

static void read_errors(struct agent *a)
{
	char block[65536];
	const size_t len = process_read(&a->process.errors, block, sizeof(block));
	const char *noise = json_string(a->work->agent, "noise");

	if (noise)
		log_without_noise(a, (struct span){ block, len }, noise);
	else
		agent_log_stderr(a, (struct span){ block, len });
	if (a->stderr_is_activity)
		restart_silence(a);
}

static bool is_over_limit(const struct agent *a)
{
	return a->error_bytes > AGENT_MAX_ERRORS || a->out_bytes > EXEC_MAX_OUTPUT ||
	       a->output->len > AGENT_MAX_TEXT || a->unsent->len > AGENT_MAX_TEXT ||
	       log_failure(a->work->log);
}

/* The milliseconds until the agent times out, or -1 if it has no limit now. */
static int time_left(const struct agent *a)
{
	if (a->timing != AGENT_GRACE && (!a->limit || a->queued))
		return -1;
	return clock_until(a->since + a->limit);
}

/* The key's default suits a model, whose commands do not count, and is too short for an agent. */
static gint64 planning_limit(const struct agent *a)
{
	if (json_has(a->work->workspace->config->tree, "planTimeoutMs"))
		return a->work->time_limit;
	return PLANNING_MS;
}

/* The milliseconds for which the agent may still plan or advise, or -1 if it has no limit now. */
static int planning_time_left(const struct agent *a)
{
	if (!a->work->time_limit || a->queued || a->timing == AGENT_GRACE)
		return -1;
	return clock_until(a->started_at + planning_limit(a) +
			   relay_time_in_queue(a->credentials->relay));
}

/* Either may be -1, for no limit. */
static int shorter_wait(int first, int second)
{
	if (first < 0 || second < 0)
		return MAX(first, second);
	return MIN(first, second);
}

static void take_relay_news(struct agent *a)
{
	relay_log_news(a->credentials->relay);
	restart_silence(a);
	/* An agent refreshes its login before it asks the model, or else does not use that login.
	 */
	if (relay_has_been_used(a->credentials->relay))
		logins_let_others_start(a->credentials->logins);
}

/* True once, so that the agent can still be pumped while its turn is cancelled. */
static bool has_just_reached_token_cap(struct agent *a)
{
	if (a->was_at_token_cap || !relay_is_at_token_cap(a->credentials->relay))
		return false;
	a->was_at_token_cap = true;
	return true;
}

enum agent_state agent_pump(struct agent *a)
{
	enum {
		AGENT_FD_IN,
		AGENT_FD_OUT,
		AGENT_FD_ERRORS,
		AGENT_FD_EXITED,
		AGENT_FD_CANCEL,
		AGENT_FD_RELAY,
		AGENT_FD_TOOLS,
		AGENT_FD_COUNT = AGENT_FD_TOOLS + TOOL_SERVER_FDS
	};
	struct process *p = &a->process;
	struct relay *relay = a->credentials->relay;

	/* An agent that waits for a lane or a reply has nothing to say. */
	if (relay_has_open_requests(relay))
		restart_silence(a);

	const int wait = time_left(a);
	const int planning_left = planning_time_left(a);
	const bool drained = p->out < 0 && p->errors < 0;
	if (a->ended || (a->exited && (wait == 0 || drained)))
		return AGENT_EXITED;
	if (is_over_limit(a))
		return AGENT_OVER_LIMIT;
	if (wait == 0)
		return AGENT_TIMED_OUT;
	if (planning_left == 0)
		return AGENT_OUT_OF_TIME;
	if (a->closes_input && !a->unsent->len)
		file_close(&p->in);

	struct pollfd fds[AGENT_FD_COUNT] = {
		[AGENT_FD_IN] = { p->in, POLLOUT, 0 },
		[AGENT_FD_OUT] = { p->out, POLLIN, 0 },
		[AGENT_FD_ERRORS] = { p->errors, POLLIN, 0 },
		[AGENT_FD_EXITED] = { p->exited, POLLIN, 0 },
		[AGENT_FD_CANCEL] = { -1, POLLIN, 0 },
		[AGENT_FD_RELAY] = { event_fd(relay_news(relay)), POLLIN, 0 },
	};
	if (!a->unsent->len)
		fds[AGENT_FD_IN].fd = -1;
	if (a->exited)
		fds[AGENT_FD_EXITED].fd = -1;
	if (a->timing != AGENT_GRACE)
		fds[AGENT_FD_CANCEL].fd = event_fd(a->work->cancel);
	/* An agent that is being ended has no more tools. */
	tool_server_watch(a->timing == AGENT_GRACE ? NULL : a->tools, &fds[AGENT_FD_TOOLS]);
	poll(fds, AGENT_FD_COUNT, shorter_wait(wait, planning_left));
	if (fds[AGENT_FD_CANCEL].revents)
		return AGENT_CANCELLED;
	if (fds[AGENT_FD_RELAY].revents)
		take_relay_news(a);
	/* This comes before its output, in which the agent takes the refusal for a failure. */
	if (has_just_reached_token_cap(a))
		return AGENT_AT_TOKEN_CAP;
	if (fds[AGENT_FD_IN].revents)
		write_input(a);
	/* What the agent wrote before it called a tool is logged first. */
	if (fds[AGENT_FD_OUT].revents)
		read_output(a);
	else if (tool_server_serve(a->tools, &fds[AGENT_FD_TOOLS]))
		restart_silence(a);
	if (fds[AGENT_FD_ERRORS].revents)
		read_errors(a);
	/* Without the sandbox, a process that the agent started may hold the pipes for ever. */
	if (fds[AGENT_FD_EXITED].revents) {
		a->exited = true;
		agent_limit_grace(a);
	}
	return AGENT_GOES_ON;
}

/* The end of the agent's stderr on one line. The caller frees. */
static char *stderr_tail(const struct agent *a)
{
	GString *all = a->errors;
	g_autoptr(GString) words = g_string_new(NULL);

	mask_for_person(a->work->secrets, all);
	const size_t from =
		text_prefix(all->str, all->len, all->len - MIN(all->len, QUOTED_ERRORS));
	text_append_clean(words, all->str + from, all->len - from, TEXT_LINE);
	return g_strstrip(text_steal(&words));
}

static char *describe_excess(const struct agent *a)
{
	if (log_failure(a->work->log))
		return g_strconcat("was ended, since the log cannot be written: ",
				   g_strerror(log_failure(a->work->log)), NULL);
	if (a->error_bytes > AGENT_MAX_ERRORS)
		return g_strdup("was ended for over 64 MiB on stderr");
	if (a->out_bytes > EXEC_MAX_OUTPUT)
		return g_strdup("was ended for printing over 1 GiB");
	if (a->output->len > AGENT_MAX_TEXT)
		return g_strdup("sent a message of over 32 MiB");
	return g_strdup("does not read what it is sent");
}

static char *describe(const struct agent *a, enum agent_state state)
{
	const double seconds = (double)a->limit / 1000;

	if (state == AGENT_OVER_LIMIT)
		return describe_excess(a);
	if (state == AGENT_TIMED_OUT && a->timing == AGENT_SILENCE)
		return g_strdup_printf("was silent for %g s (silenceTimeoutMs)", seconds);
	if (state == AGENT_TIMED_OUT)
		return g_strdup_printf("did not open a session within %g s (startTimeoutMs)",
				       seconds);
	if (a->queued)
		return g_strdup_printf("was not started by the launcher (exit status %d)",
				       a->status);
	return g_strdup_printf("ended with exit status %d before it had finished", a->status);
}

void agent_pause_at_token_cap(const struct agent *agent, struct answer *answer)
{
	answer_set(answer, ANSWER_PAUSED, "%s has brought the plan to maxPlanTokens", agent->name);
	answer->at_token_cap = true;
}

void agent_pause_out_of_time(const struct agent *agent, struct answer *answer)
{
	answer_set(answer, ANSWER_PAUSED, "%s has taken %g s (planTimeoutMs)", agent->name,
		   (double)planning_limit(agent) / 1000);
}

void agent_give_up(struct agent *agent, enum agent_state state, struct answer *answer)
{
	agent_end(agent);
	if (event_raised(agent->work->cancel)) {
		answer->kind = ANSWER_CANCELLED;
		return;
	}
	if (state == AGENT_AT_TOKEN_CAP) {
		agent_pause_at_token_cap(agent, answer);
		return;
	}
	if (state == AGENT_OUT_OF_TIME) {
		agent_pause_out_of_time(agent, answer);
		return;
	}
	g_autofree char *what = describe(agent, state);
	g_autofree char *tail = NULL;
	if (state != AGENT_OVER_LIMIT)
		tail = stderr_tail(agent);
	if (text_empty(tail))
		answer_set(answer, ANSWER_FAILED, "%s %s", agent->name, what);
	else
		answer_set(answer, ANSWER_FAILED, "%s %s: %s", agent->name, what, tail);
}
