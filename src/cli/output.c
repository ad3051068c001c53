#include "cli/output.h"

#include "base/file.h"
#include "base/text.h"

#include <errno.h>
#include <locale.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

struct screen output_screen(void)
{
	static struct screen screen;
	struct winsize size;

	if (screen.width)
		return screen;
	screen = (struct screen){ .terminal = isatty(STDOUT_FILENO), .width = 80 };
	if (!screen.terminal)
		return screen;
	/* We print UTF-8 whatever the locale, so that is what widths are measured in. */
	setlocale(LC_CTYPE, "C.UTF-8");
	screen.color = text_empty(g_getenv("NO_COLOR")) && !text_is(g_getenv("TERM"), "dumb");
	if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col)
		screen.width = size.ws_col;
	return screen;
}

void output_paint(GString *out, enum output_style style, const char *clean)
{
	static const int codes[] = { [OUTPUT_STRONG] = 1, [OUTPUT_QUIET] = 2, [OUTPUT_BAD] = 31,
				     [OUTPUT_GOOD] = 32,  [OUTPUT_BUSY] = 33, [OUTPUT_NAME] = 36 };

	if (style != OUTPUT_PLAIN && *clean && output_screen().color)
		g_string_append_printf(out, "\033[%dm%s\033[0m", codes[style], clean);
	else
		g_string_append(out, clean);
}

bool output_write(const GString *text)
{
	if (file_write_all(STDOUT_FILENO, span_of_string(text)))
		return true;
	if (errno != EPIPE)
		output_remark(PACKAGE_NAME ": cannot write the result: %s\n", g_strerror(errno));
	return false;
}

void output_remark_text(const char *text)
{
	g_autofree char *clean = text_clean(text, TEXT_BLOCK);

	fputs(clean, stderr);
}

void output_remark(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_autofree char *text = g_strdup_vprintf(format, args);
	va_end(args);
	output_remark_text(text);
}

/* The line that the person types, or NULL at the end of input. The caller frees. */
static char *ask(const char *question, const char *hint)
{
	char answer[256];

	/* What was typed or pasted before the question is no answer to it. */
	tcflush(STDIN_FILENO, TCIFLUSH);
	output_remark("%s [%s] ", question, hint);
	if (!fgets(answer, sizeof(answer), stdin))
		return NULL;
	return g_strdup(g_strstrip(answer));
}

static bool is_yes(const char *answer)
{
	static const char *const yes[] = { "y", "yes", NULL };

	return text_index(answer, yes) >= 0;
}

bool output_confirm(const char *question)
{
	g_autofree char *answer = ask(question, "y/N");

	return is_yes(answer);
}

int output_choose(const char *question, int count)
{
	g_autofree char *answer = ask(question, "a number, or y for 1");
	gint64 number;

	if (is_yes(answer))
		return 0;
	if (!answer || !g_ascii_string_to_signed(answer, 10, 1, count, &number, NULL))
		return -1;
	return (int)number - 1;
}
