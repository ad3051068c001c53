#include "sandbox/shell/shell.h"

#include "base/file.h"
#include "base/text.h"
#include "sandbox/network/gateway_order.h"
#include "sandbox/shell/own_program.h"
#include "sandbox/shell/protocol.h"
#include "sandbox/shell/shell_state.h"
#include "sandbox/shell/supervisor.h"

#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#define MOST_RUNNING 64	  /* commands with processes left; each costs a thread */
#define PATIENCE_MS 10000 /* for the supervisor to end the session's processes */

struct shell {
	struct process supervisor;
	bool is_started;
	int root; /* the folder "/" as commands see it, while it is started */
	struct shell_state state;
	GPtrArray *commands; /* those that may have processes left */
};

static void free_command(void *command)
{
	shell_command_free(command);
}

struct shell *shell_new(void)
{
	struct shell *shell = g_new0(struct shell, 1);

	shell->commands = g_ptr_array_new_with_free_func(free_command);
	return shell;
}

void shell_free(struct shell *shell)
{
	if (!shell)
		return;
	shell_stop(shell);
	shell_state_clear(&shell->state);
	g_ptr_array_unref(shell->commands);
	g_free(shell);
}

static bool becomes_readable(int fd, const struct event *cancel, int ms)
{
	struct pollfd fds[] = { { fd, POLLIN, 0 }, { event_fd(cancel), POLLIN, 0 } };

	return TEMP_FAILURE_RETRY(poll(fds, COUNT(fds), ms)) > 0 && fds[0].revents;
}

bool shell_is_running(const struct shell *shell)
{
	/* The supervisor says nothing after its start, so its socket is readable only at its end.
	 */
	return shell->is_started && !becomes_readable(shell->supervisor.in, NULL, 0);
}

void shell_stop(struct shell *shell)
{
	if (!shell->is_started)
		return;
	/* This would keep the sandbox's mounts in use. */
	file_close(&shell->root);
	for (guint i = 0; i < shell->commands->len; i++)
		shell_command_hang_up(shell->commands->pdata[i]);
	shutdown(shell->supervisor.in, SHUT_WR);

	/* The supervisor, its keepers and the sandbox's first process all hold this pipe. */
	struct pollfd hangup = { .fd = shell->supervisor.out };
	TEMP_FAILURE_RETRY(poll(&hangup, 1, PATIENCE_MS));
	process_end(&shell->supervisor);
	g_ptr_array_set_size(shell->commands, 0);
	shell->is_started = false;
}

static bool await_supervisor(struct shell *shell, const struct event *cancel, GError **err)
{
	struct process *supervisor = &shell->supervisor;
	char said[1024] = "";

	if (!becomes_readable(supervisor->in, cancel, -1))
		return fail(err, ERR_FAILED, "stopped");
	if (local_socket_receive_fds(supervisor->in, &shell->root, 1))
		return true;
	process_read(&supervisor->out, said, sizeof(said) - 1);

	g_autofree char *cause = text_clean(g_strstrip(said), TEXT_LINE);
	return fail(err, ERR_WAITING,
		    "the command was not run, since the sandbox did not start it (%s); see "
		    "'dshboard doctor'",
		    text_or(cause, "it said nothing"));
}

static bool start_supervisor(struct shell *shell, const struct sandbox_command *sandboxed,
			     const struct event *cancel, GError **err)
{
	/* With a sink, the sandbox's complaints come in the same pipe as its output. */
	const struct command command = { .argv = text_list(sandboxed->argv),
					 .dir = sandboxed->dir,
					 .env = text_list(sandboxed->env),
					 .sink = &(struct sink){ 0 },
					 .input_is_socket = true };

	if (!process_start(&shell->supervisor, &command, err))
		return false;
	if (await_supervisor(shell, cancel, err))
		return true;
	process_end(&shell->supervisor);
	return false;
}

bool shell_start(struct shell *shell, struct sandbox *sandbox, struct sandbox_spec spec,
		 const struct event *cancel, GError **err)
{
	g_autoptr(MountList) mounts = mount_list_new();
	g_autofree char *program = own_program_show(sandbox, mounts);
	const char *const argv[] = { program, SUPERVISOR_OPTION, NULL };
	g_auto(SandboxCommand) sandboxed = { 0 };
	g_autoptr(GError) error = NULL;

	if (spec.mounts)
		mount_list_add_all(mounts, spec.mounts);
	spec.mounts = mounts;
	spec.argv = argv;
	sandbox_prepare(sandbox, &spec, &sandboxed);
	while (!start_supervisor(shell, &sandboxed, cancel, &error)) {
		if (!sandbox_renew(sandbox, &spec, &sandboxed)) {
			g_propagate_error(err, g_steal_pointer(&error));
			return false;
		}
		g_clear_error(&error);
	}
	sandboxed.env = g_environ_unsetenv(sandboxed.env, GATEWAY_VARIABLE);
	if (!shell->state.variables)
		shell_state_init(&shell->state, sandboxed.env);
	shell->is_started = true;
	return true;
}

static void forget_finished_commands(struct shell *shell)
{
	for (guint i = shell->commands->len; i-- > 0;)
		if (shell_command_is_over(shell->commands->pdata[i]))
			g_ptr_array_remove_index(shell->commands, i);
}

/* Ends the oldest command's processes, so that there is always room for one that cleans up. */
static void make_room(struct shell *shell, struct job_log *log)
{
	forget_finished_commands(shell);
	if (shell->commands->len < MOST_RUNNING)
		return;
	log_print(log, LOG_NOTICE, "%d commands have left processes running; the oldest is ended",
		  MOST_RUNNING);
	g_ptr_array_remove_index(shell->commands, 0);
}

/*
 * The gateway says what it has refused on the session's own output. A command can reach that pipe
 * through /proc, so these lines are logged as output, and never as a notice of ours.
 */
static void pass_on_gateway_reports(struct shell *shell, struct job_log *log, GString *output)
{
	char said[32768] = "";

	if (!shell->is_started || read(shell->supervisor.out, said, sizeof(said) - 1) <= 0)
		return;

	g_auto(GStrv) lines = text_split(said, "\n");
	for (char **line = lines; *line; line++) {
		if (!g_str_has_prefix(*line, GATEWAY_REPORT))
			continue;
		log_print(log, LOG_OUTPUT, "%s", *line);
		g_string_append_printf(output, "\n[%s]\n", *line);
	}
}

bool shell_run(struct shell *shell, const struct shell_order *order, struct capture *capture,
	       struct shell_outcome *outcome, GError **err)
{
	g_autofree char *script = shell_state_script(&shell->state, order->script);
	autofd int script_file = memfd_create("script", MFD_CLOEXEC);
	autofd int state_file = memfd_create("state", MFD_CLOEXEC);

	if (script_file < 0 || state_file < 0 || !file_write_all(script_file, span_of(script))) {
		error_set_errno(err, "cannot start the command");
		capture_free(capture);
		return false;
	}
	make_room(shell, order->log);

	struct shell_command *command =
		shell_command_start(shell->supervisor.in, script_file, state_file, capture, err);
	if (!command)
		return false;
	g_ptr_array_add(shell->commands, command);
	if (!shell_command_wait(command, order, outcome))
		shell_stop(shell);
	pass_on_gateway_reports(shell, order->log, outcome->output.text);
	if (outcome->ending == SHELL_EXITED)
		shell_state_update(&shell->state, state_file);
	return true;
}

const char *shell_folder(const struct shell *shell)
{
	return shell->state.folder;
}

int shell_open_folder(const struct shell *shell, const char *path)
{
	return file_open_folder_beneath(shell->root, g_path_skip_root(path));
}
