#include "sandbox/interactive.h"

#include "base/file.h"
#include "base/terminal_filter.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#define BLOCK_BYTES 4096
#define MAX_SCRIPT ((size_t)1 << 20)

struct filtered_output {
	struct sink sink;
	struct terminal_filter *filter;
};

static bool show(struct terminal_filter *filter, struct span bytes)
{
	g_autoptr(GString) safe = g_string_new(NULL);

	terminal_filter_append(filter, safe, bytes);
	return file_write_all(STDOUT_FILENO, span_of_string(safe));
}

static bool write_filtered(const struct sink *sink, struct span bytes)
{
	return show(((const struct filtered_output *)sink)->filter, bytes);
}

static bool run_script(const struct sandbox_command *sandboxed, struct exit *exit, GError **err)
{
	g_autoptr(GBytes) script = file_read("-", MAX_SCRIPT, err);
	struct terminal_filter filter = { 0 };
	const struct filtered_output output = { { write_filtered }, &filter };

	if (!script)
		return false;

	const struct command command = { .argv = text_list(sandboxed->argv),
					 .dir = sandboxed->dir,
					 .env = text_list(sandboxed->env),
					 .input = span_of_bytes(script),
					 .sink = &output.sink };
	return process_run(&command, exit, err);
}

/* Carries bytes between the person's terminal and the shell's. */
struct terminal_link {
	int master;  /* our side of the shell's terminal */
	int signals; /* a signalfd */
	pid_t child;
	struct terminal_filter filter;
	GString *typed; /* what the shell's terminal has not taken yet */
};

static void pass_size(int master)
{
	struct winsize size;

	if (ioctl(STDIN_FILENO, TIOCGWINSZ, &size) == 0)
		ioctl(master, TIOCSWINSZ, &size);
}

/* Returns how many bytes it passed on, or -1 if either terminal is gone. */
static ssize_t pass_output(struct terminal_link *link)
{
	char block[BLOCK_BYTES];
	const ssize_t got = read(link->master, block, sizeof(block));

	if (got < 0 && errno == EAGAIN)
		return 0;
	if (got <= 0 || !show(&link->filter, (struct span){ block, (size_t)got }))
		return -1;
	return got;
}

static bool read_keys(struct terminal_link *link)
{
	char block[BLOCK_BYTES];
	const ssize_t got = read(STDIN_FILENO, block, sizeof(block));

	if (got > 0)
		g_string_append_len(link->typed, block, got);
	return got > 0;
}

static void write_keys(struct terminal_link *link)
{
	const ssize_t put = write(link->master, link->typed->str, link->typed->len);

	if (put > 0)
		g_string_erase(link->typed, 0, put);
}

/* Returns false for a signal that ends the shell. */
static bool take_signal(const struct terminal_link *link)
{
	struct signalfd_siginfo info;

	if (read(link->signals, &info, sizeof(info)) != sizeof(info) || info.ssi_signo != SIGWINCH)
		return false;
	pass_size(link->master);
	return true;
}

/* The shell's terminal hangs up when the last process in the sandbox has ended. */
static enum ending pass_bytes_until_end(struct terminal_link *link)
{
	for (;;) {
		struct pollfd keys_and_shell[] = { { STDIN_FILENO, POLLIN },
						   { link->master, POLLIN },
						   { link->signals, POLLIN } };
		if (link->typed->len > 0)
			keys_and_shell[1].events |= POLLOUT;
		if (TEMP_FAILURE_RETRY(poll(keys_and_shell, COUNT(keys_and_shell), -1)) < 0)
			return ENDED_CANCELLED;
		if (keys_and_shell[2].revents && !take_signal(link))
			return ENDED_CANCELLED;
		if (keys_and_shell[1].revents && pass_output(link) < 0)
			return ENDED_BY_ITSELF;
		if (keys_and_shell[0].revents && !read_keys(link))
			return ENDED_CANCELLED;
		if (link->typed->len > 0)
			write_keys(link);
	}
}

static void prepare_child(void *unused)
{
	sigset_t none;

	(void)unused;
	setsid();
	signal(SIGPIPE, SIG_DFL);
	signal(SIGXFSZ, SIG_DFL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
}

static bool start_child(struct terminal_link *link, const struct sandbox_command *sandboxed,
			const struct termios *modes, GError **err)
{
	if (link->master < 0 || link->signals < 0 || unlockpt(link->master) != 0)
		return fail_errno(err, "cannot make a terminal for the shell");

	autofd int slave = ioctl(link->master, TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC);
	if (slave < 0 || tcsetattr(slave, TCSANOW, modes) != 0)
		return fail_errno(err, "cannot make a terminal for the shell");
	pass_size(link->master);
	return g_spawn_async_with_fds(sandboxed->dir, sandboxed->argv, sandboxed->env,
				      G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD,
				      prepare_child, NULL, &link->child, slave, slave, slave, err);
}

static int end_child(const struct terminal_link *link)
{
	int status = 0;

	kill(-link->child, SIGKILL);
	TEMP_FAILURE_RETRY(waitpid(link->child, &status, 0));
	if (WIFSIGNALED(status))
		return 128 + WTERMSIG(status);
	return WEXITSTATUS(status);
}

static bool relay_shell(const struct sandbox_command *sandboxed, int signals, struct exit *exit,
			GError **err)
{
	autofd int master = posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
	g_autoptr(GString) typed = g_string_new(NULL);
	struct terminal_link link = { .master = master, .signals = signals, .typed = typed };
	struct termios before;

	if (tcgetattr(STDIN_FILENO, &before) != 0)
		return fail_errno(err, "cannot use the terminal");
	if (!start_child(&link, sandboxed, &before, err))
		return false;

	struct termios raw = before;
	cfmakeraw(&raw);
	tcsetattr(STDIN_FILENO, TCSADRAIN, &raw);
	exit->ending = pass_bytes_until_end(&link);
	exit->status = end_child(&link);
	file_write_all(STDOUT_FILENO, span_of(TERMINAL_FILTER_RESET));
	/* Keys that were typed ahead were meant for the sandbox, so they are dropped. */
	tcsetattr(STDIN_FILENO, TCSAFLUSH, &before);
	return true;
}

static bool run_on_terminal(const struct sandbox_command *sandboxed, struct exit *exit,
			    GError **err)
{
	static const int numbers[] = { SIGWINCH, SIGHUP, SIGINT, SIGTERM };
	sigset_t taken;

	sigemptyset(&taken);
	for (size_t i = 0; i < COUNT(numbers); i++)
		sigaddset(&taken, numbers[i]);
	/* They stay blocked, so that a second hang-up cannot keep the edits from being saved. */
	pthread_sigmask(SIG_BLOCK, &taken, NULL);

	autofd int signals = signalfd(-1, &taken, SFD_CLOEXEC);
	return relay_shell(sandboxed, signals, exit, err);
}

static const char *choose_shell(struct sandbox *sandbox, struct network_policy network)
{
	const char *own = g_getenv("SHELL");

	if (own && g_path_is_absolute(own) && sandbox_shows(sandbox, own, network))
		return own;
	return "/bin/sh";
}

bool interactive_shell(struct sandbox *sandbox, struct sandbox_spec spec, const char *prompt,
		       struct exit *exit, GError **err)
{
	const char *shell = choose_shell(sandbox, spec.network);
	/* Ctrl-C and job control work only on the terminal that controls the shell's session. */
	const char *const on_terminal[] = { "setsid", "--ctty", "--wait", shell, "-i", NULL };
	const char *const on_pipe[] = { shell, NULL };
	g_autofree char *term = g_strconcat("TERM=", text_or(g_getenv("TERM"), "dumb"), NULL);
	g_autofree char *ps1 = g_strconcat("PS1=", prompt, NULL);
	const char *const variables[] = { term, ps1, NULL };
	g_auto(SandboxCommand) sandboxed = { 0 };

	if (!isatty(STDIN_FILENO)) {
		spec.argv = on_pipe;
		sandbox_prepare(sandbox, &spec, &sandboxed);
		return run_script(&sandboxed, exit, err);
	}
	spec.argv = on_terminal;
	spec.env = variables;
	sandbox_prepare(sandbox, &spec, &sandboxed);
	return run_on_terminal(&sandboxed, exit, err);
}
