#include "sandbox/shell/shell_command.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/thread.h"
#include "sandbox/exec.h"
#include "sandbox/shell/protocol.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#define PATIENCE_MS 10000 /* for a keeper to end its processes */

/* After shell_command_wait(), the follower has all of this but `reports` and `is_over`. */
struct shell_command {
	int reports, output;
	struct capture *capture;
	struct job_log *log; /* NULL unless it is being waited for */
	bool in_background;

	int group, status;
	bool has_exited, left_children, is_flooding, keeper_is_gone;

	pthread_t follower;
	bool has_follower;
	atomic_bool is_over;
};

void shell_outcome_clear(struct shell_outcome *outcome)
{
	if (outcome->output.text)
		g_string_free(outcome->output.text, TRUE);
	*outcome = (struct shell_outcome){ 0 };
}

struct shell_command *shell_command_start(int socket, int script_file, int state_file,
					  struct capture *capture, GError **err)
{
	struct shell_command *command = g_new(struct shell_command, 1);
	int reports[2] = { -1, -1 }, output[2] = { -1, -1 };
	const bool opened = socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, reports) == 0 &&
			    pipe2(output, O_CLOEXEC) == 0 &&
			    fcntl(output[0], F_SETFL, O_NONBLOCK) == 0;
	autofd int their_reports = reports[1];
	autofd int their_output = output[1];
	const int fds[COMMAND_FDS] = { [COMMAND_REPORTS] = their_reports,
				       [COMMAND_OUTPUT] = their_output,
				       [COMMAND_SCRIPT] = script_file,
				       [COMMAND_STATE] = state_file };

	*command = (struct shell_command){ .reports = reports[0],
					   .output = output[0],
					   .capture = capture };
	if (opened && local_socket_send_fds(socket, fds, COMMAND_FDS))
		return command;
	error_set_errno(err, "cannot start the command");
	shell_command_free(command);
	return NULL;
}

/* Returns how many bytes there were. */
static size_t read_output(struct shell_command *command)
{
	char block[65536];

	if (command->output < 0)
		return 0;

	const struct span bytes = { block, process_read(&command->output, block, sizeof(block)) };
	capture_add(command->capture, bytes);
	if (command->log)
		log_write(command->log, LOG_OUTPUT, bytes);
	if (capture_size(command->capture) > EXEC_MAX_OUTPUT) {
		command->is_flooding = true;
		file_close(&command->output);
	}
	if (command->output < 0)
		capture_end(command->capture);
	return bytes.len;
}

/* Reads what the pipe holds now, and its end if that follows. A server may never stop printing. */
static void drain_output(struct shell_command *command)
{
	int waiting = 0;

	ioctl(command->output, FIONREAD, &waiting);
	for (gint64 left = waiting; left >= 0;) {
		const size_t got = read_output(command);
		if (!got)
			return;
		left -= (gint64)got;
	}
}

static void read_report(struct shell_command *command)
{
	struct keeper_report report;

	if (TEMP_FAILURE_RETRY(recv(command->reports, &report, sizeof(report), 0)) !=
	    sizeof(report)) {
		command->keeper_is_gone = true;
	} else if (report.news == KEEPER_STARTED) {
		command->group = report.number;
	} else {
		command->has_exited = true;
		command->status = report.number;
		command->left_children = report.news == KEEPER_EXITED_WITH_CHILDREN;
	}
}

/* Takes in the next output or report. It also returns after `ms`, or if an event is raised. */
static void take_news(struct shell_command *command, const struct event *cancel,
		      const struct event *interrupt, int ms)
{
	struct pollfd fds[] = { { command->output, POLLIN, 0 },
				{ command->reports, POLLIN, 0 },
				{ event_fd(cancel), POLLIN, 0 },
				{ event_fd(interrupt), POLLIN, 0 } };

	poll(fds, COUNT(fds), ms);
	if (fds[0].revents)
		read_output(command);
	if (fds[1].revents)
		read_report(command);
}

static enum shell_ending await_ending(struct shell_command *command,
				      const struct shell_order *order)
{
	const gint64 deadline = clock_ticks() + order->time_limit;

	for (;;) {
		if (command->is_flooding)
			return SHELL_FLOODED;
		if (order->in_background && command->group)
			return SHELL_IN_BACKGROUND;
		if (command->has_exited)
			return SHELL_EXITED;
		if (command->keeper_is_gone)
			return SHELL_LOST;
		if (event_raised(order->cancel))
			return SHELL_CANCELLED;
		if (event_raised(order->interrupt))
			return SHELL_INTERRUPTED;
		if (clock_ticks() >= deadline)
			return SHELL_TIMED_OUT;
		take_news(command, order->cancel, order->interrupt, clock_until(deadline));
	}
}

void shell_command_hang_up(const struct shell_command *command)
{
	shutdown(command->reports, SHUT_WR);
}

/* Returns whether the keeper has obeyed. */
static bool end_processes(struct shell_command *command)
{
	const gint64 deadline = clock_ticks() + PATIENCE_MS;

	shell_command_hang_up(command);
	while (!command->keeper_is_gone && clock_ticks() < deadline)
		take_news(command, NULL, NULL, clock_until(deadline));
	return command->keeper_is_gone;
}

static void remark_on_exit(struct shell_command *command)
{
	g_autofree char *remark = g_strdup_printf("[exit status %d]", command->status);

	drain_output(command);
	capture_remark(command->capture, remark);
}

/* A server would block on a full pipe, so its output is read between commands too. */
static void *follow(void *data)
{
	struct shell_command *command = data;
	bool owes_status = command->in_background;

	while (!command->keeper_is_gone) {
		take_news(command, NULL, NULL, -1);
		if (command->is_flooding)
			shell_command_hang_up(command);
		if (owes_status && command->has_exited) {
			remark_on_exit(command);
			owes_status = false;
		}
	}
	drain_output(command);
	capture_end(command->capture);
	if (command->is_flooding)
		capture_remark(command->capture, "[ended for printing too much]");
	else if (owes_status)
		capture_remark(command->capture, "[ended by dshboard]");
	command->is_over = true;
	return NULL;
}

bool shell_command_wait(struct shell_command *command, const struct shell_order *order,
			struct shell_outcome *outcome)
{
	command->in_background = order->in_background;
	command->log = order->log;

	const enum shell_ending ending = await_ending(command, order);
	const bool was_cut_short = ending != SHELL_EXITED && ending != SHELL_IN_BACKGROUND;
	const bool is_in_order = ending != SHELL_LOST && (!was_cut_short || end_processes(command));
	const bool goes_on = !was_cut_short && (order->in_background || command->left_children);

	drain_output(command);
	if (!goes_on)
		capture_end(command->capture);
	command->log = NULL;
	*outcome = (struct shell_outcome){
		.ending = ending,
		.status = command->status,
		.group = command->group,
		.output = capture_take(command->capture),
		.save_failure = capture_failure(command->capture),
		.prints_more = order->in_background || (goes_on && command->output >= 0),
	};
	if (!goes_on) {
		command->is_over = true;
		return is_in_order;
	}
	command->has_follower = thread_start(&command->follower, follow, command) == 0;
	return command->has_follower;
}

bool shell_command_is_over(const struct shell_command *command)
{
	return command->is_over;
}

void shell_command_free(struct shell_command *command)
{
	/* This wakes the follower even if the keeper is still there. */
	shutdown(command->reports, SHUT_RDWR);
	if (command->has_follower)
		pthread_join(command->follower, NULL);
	file_close(&command->reports);
	file_close(&command->output);
	capture_free(command->capture);
	g_free(command);
}
