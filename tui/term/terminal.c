#include "tui/term/terminal.h"

#include "base/event.h"
#include "base/file.h"
#include "base/text.h"

#include <curses.h>
#include <locale.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#define PASTE_ON "\033[?2004h"
#define MOUSE_ON "\033[?1002h\033[?1006h"
#define MOUSE_OFF "\033[?1006l\033[?1002l"
#define MODES_OFF MOUSE_OFF "\033[?2004l"
#define TITLE_SAVE "\033[22;2t"
#define TITLE_RESTORE "\033[23;2t"
#define MAX_EDITED ((size_t)64 << 20)

static const int noted[] = { SIGWINCH, SIGTSTP, SIGCONT, SIGINT, SIGQUIT, SIGTERM, SIGHUP };
static const int fatal[] = { SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGILL };

/* Signal handlers need these, so they cannot be passed around. */
static struct {
	SCREEN *screen;
	bool prepared, mouse, titled;
	struct termios modes;
	char *title;  /* the sequence that sets ours, or NULL */
	char *rescue; /* what endwin() would write */
	struct event signalled;
	atomic_bool suspended;
	atomic_bool pending[NSIG];
	struct sigaction before[NSIG];
} tty;

static void write_sequence(const char *sequence)
{
	file_write_all(STDOUT_FILENO, span_of(sequence));
}

static void note_signal(int number)
{
	/* A shell that loses its terminal sends SIGTERM to its stopped jobs. That is a hang-up. */
	if (number == SIGTERM && atomic_load(&tty.suspended) && !isatty(STDIN_FILENO))
		number = SIGHUP;
	atomic_store(&tty.pending[number], true);
	event_raise(&tty.signalled);
}

static void rescue(int number)
{
	write_sequence(tty.rescue);
	tcsetattr(STDIN_FILENO, TCSANOW, &tty.modes);
	sigaction(number, &tty.before[number], NULL);
	raise(number);
}

static void handle(int number, void (*handler)(int), struct sigaction *before)
{
	const struct sigaction action = { .sa_handler = handler, .sa_flags = SA_RESTART };

	sigaction(number, &action, before);
}

bool term_fit(void)
{
	struct winsize size;

	if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0 || !size.ws_row || !size.ws_col ||
	    !is_term_resized(size.ws_row, size.ws_col))
		return false;
	resize_term(size.ws_row, size.ws_col);
	term_repaint();
	return true;
}

static void match_size(void)
{
	term_fit();
	term_repaint();
}

static void write_title(void)
{
	if (!tty.title)
		return;
	if (!tty.titled)
		write_sequence(TITLE_SAVE);
	tty.titled = true;
	write_sequence(tty.title);
}

static void take(void)
{
	handle(SIGTSTP, note_signal, NULL);
	reset_prog_mode();
	write_sequence(tty.mouse ? PASTE_ON MOUSE_ON : PASTE_ON);
	write_title();
	match_size();
}

static void give_back(void)
{
	if (tty.titled)
		write_sequence(TITLE_RESTORE);
	tty.titled = false;
	write_sequence(MODES_OFF);
	endwin();
	handle(SIGTSTP, SIG_DFL, NULL);
}

static const char *capability(const char *name)
{
	return text_or(tigetstr(name), "");
}

void term_release_signals(void)
{
	for (size_t i = 0; i < COUNT(noted); i++)
		sigaction(noted[i], &tty.before[noted[i]], NULL);
}

bool term_open(const struct config *config, GError **err)
{
	if (!isatty(STDOUT_FILENO) || tcgetattr(STDIN_FILENO, &tty.modes) != 0)
		return fail(err, ERR_USAGE,
			    "the board needs a terminal; in scripts use a command such as "
			    "'dshboard list' ('dshboard --help' names them)");
	setlocale(LC_CTYPE, "");
	/* It is never cleared, since a reload opens the terminal again. */
	if (!tty.prepared)
		event_init(&tty.signalled);
	tty.prepared = true;
	/* This comes before curses starts, because curses leaves signals that have a handler alone.
	 */
	for (size_t i = 0; i < COUNT(noted); i++)
		handle(noted[i], note_signal, &tty.before[noted[i]]);
	tty.screen = newterm(NULL, stdout, stdin);
	if (!tty.screen || !*capability("cup")) {
		if (tty.screen)
			endwin();
		term_release_signals();
		return fail(err, ERR_FAILED,
			    "cannot draw on a terminal of type '%s'; try TERM=xterm-256color",
			    text_or(g_getenv("TERM"), ""));
	}
	tty.mouse = config->mouse;
	tty.rescue = g_strconcat(MODES_OFF, capability("sgr0"), capability("cnorm"),
				 capability("rmcup"), NULL);
	for (size_t i = 0; i < COUNT(fatal); i++)
		handle(fatal[i], rescue, &tty.before[fatal[i]]);
	raw();
	noecho();
	nonl();
	typeahead(-1);
	def_prog_mode();
	/*
	 * Until it has come back from endwin() once, ncurses makes a system call for each move of
	 * the cursor, and a frame has hundreds. With colours started, coming back would reset the
	 * terminal's palette.
	 */
	endwin();
	doupdate();
	take();
	return true;
}

void term_capture_mouse(bool capture)
{
	if (capture != tty.mouse)
		write_sequence(capture ? MOUSE_ON : MOUSE_OFF);
	tty.mouse = capture;
}

void term_close(void)
{
	give_back();
	delscreen(tty.screen);
	for (size_t i = 0; i < COUNT(fatal); i++)
		sigaction(fatal[i], &tty.before[fatal[i]], NULL);
	g_clear_pointer(&tty.rescue, g_free);
	g_clear_pointer(&tty.title, g_free);
}

int term_signal_fd(void)
{
	return event_fd(&tty.signalled);
}

static bool took(int number)
{
	return atomic_exchange(&tty.pending[number], false);
}

static void stop(pid_t whom)
{
	give_back();
	atomic_store(&tty.suspended, true);
	kill(whom, SIGTSTP);
	if (isatty(STDIN_FILENO)) {
		atomic_store(&tty.suspended, false);
	} else {
		/* The shell's SIGTERM may be still to come, and reaches only those in its job. */
		setsid();
		note_signal(SIGHUP);
	}
	take();
}

static int take_ending(void)
{
	static const int endings[] = { SIGTERM, SIGINT, SIGQUIT, SIGHUP };

	for (size_t i = 0; i < COUNT(endings); i++)
		if (took(endings[i]))
			return endings[i];
	return 0;
}

int term_take_signals(void)
{
	event_lower(&tty.signalled);
	if (took(SIGTSTP))
		stop(getpid());
	if (took(SIGCONT))
		take();
	if (took(SIGWINCH))
		match_size();
	return take_ending();
}

int term_take_ending(void)
{
	/* By now, the signals that ended a suspension have been handled. */
	atomic_store(&tty.suspended, false);
	event_lower(&tty.signalled);
	return take_ending();
}

void term_suspend(void)
{
	stop(0);
}

void term_repaint(void)
{
	clearok(curscr, TRUE);
}

void term_ring(void)
{
	beep();
}

void term_set_title(const char *title)
{
	g_autofree char *clean = text_clean(title, TEXT_LINE);
	g_autofree char *sequence = g_strconcat("\033]2;", clean, "\a", NULL);

	if (text_is(sequence, tty.title) || (tigetflag("XT") <= 0 && tigetflag("hs") <= 0))
		return;
	text_take(&tty.title, g_steal_pointer(&sequence));
	write_title();
}

static void default_signals(void *unused)
{
	(void)unused;
	handle(SIGPIPE, SIG_DFL, NULL);
	handle(SIGXFSZ, SIG_DFL, NULL);
}

/* `errors` and `status` may be NULL. */
static bool run_in_terminal(const char *folder, const char **argv, char **errors, int *status,
			    GError **err)
{
	give_back();
	const bool ran = g_spawn_sync(folder, (char **)argv, NULL, G_SPAWN_CHILD_INHERITS_STDIN,
				      default_signals, NULL, NULL, errors, status, err);
	/* Those keys were meant for the other program. */
	took(SIGINT);
	took(SIGQUIT);
	take();
	return ran;
}

static bool run_editor(const char *path, GError **err)
{
	const char *editor = text_or(g_getenv("VISUAL"), text_or(g_getenv("EDITOR"), "vi"));
	g_autofree char *script = g_strconcat(editor, " \"$1\"", NULL);
	const char *argv[] = { "/bin/sh", "-c", script, "sh", path, NULL };
	int status = 0;

	return run_in_terminal(NULL, argv, NULL, &status, err) &&
	       (status == 0 ||
		fail(err, ERR_FAILED,
		     "the editor '%s' failed, so nothing changed; $VISUAL or $EDITOR names it",
		     editor));
}

bool term_visit(const char *folder, const char *file, GError **err)
{
	static const char script[] =
		"echo 'These are the files of the result. What you change here "
		"stays in it; exit goes back.'; exec \"${SHELL:-sh}\"";

	if (!file)
		return run_in_terminal(folder, (const char *[]){ "/bin/sh", "-c", script, NULL },
				       NULL, NULL, err);
	g_autofree char *path = g_build_filename(folder, file, NULL);
	return run_editor(path, err);
}

bool term_run(const char **argv, GError **err)
{
	g_autofree char *errors = NULL;
	int status = 0;

	if (!run_in_terminal(NULL, argv, &errors, &status, err))
		return false;
	if (status != 0)
		return fail(err, ERR_FAILED, "%s", text_or(g_strstrip(errors), "it was ended"));
	return true;
}

char *term_edit(const char *text, const char *folder, GError **err)
{
	g_autofree char *path = g_strdup_printf("%s/edit-%d.md", folder, (int)getpid());
	g_autofree char *content = g_strconcat(text, *text ? "\n" : "", NULL);

	if (!file_save(path, span_of(content), FILE_CACHED, err))
		return NULL;
	if (!run_editor(path, err)) {
		unlink(path);
		return NULL;
	}
	char *edited = file_read_text(path, MAX_EDITED, err);
	if (!edited) {
		g_prefix_error(err, "your text stays in its file: ");
		return NULL;
	}
	unlink(path);
	if (g_str_has_suffix(edited, "\n"))
		edited[strlen(edited) - 1] = '\0';
	return edited;
}
