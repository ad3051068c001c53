#include "sandbox/script.h"

#include "base/file.h"
#include "base/text.h"

#include <fcntl.h>
#include <unistd.h>

#define EXAMINED_BYTES 2048
/* Quotes are passed over, since pip writes '''exec' "PATH" where a path is too long for "#!". */
#define BETWEEN_WORDS " \t\"'"

static bool is_option_or_variable(const char *word)
{
	return *word == '-' || strchr(word, '=');
}

static void add_interpreter(GStrvBuilder *programs, const char *first_line)
{
	g_auto(GStrv) words = text_split(first_line + strlen("#!"), " \t");
	char **word = words;

	if (*word && g_str_has_suffix(*word, "/env")) {
		word++;
		while (*word && is_option_or_variable(*word))
			word++;
	}
	if (*word)
		g_strv_builder_add(programs, *word);
}

static void add_started(GStrvBuilder *programs, const char *line)
{
	g_auto(GStrv) words = text_split(line, BETWEEN_WORDS);

	if (!text_is(words[0], "exec") || !words[1])
		return;

	g_autoptr(GString) program = g_string_new(words[1]);
	g_string_replace(program, "${HOME}", "~", 1);
	g_string_replace(program, "$HOME", "~", 1);
	if (g_path_is_absolute(program->str) || g_str_has_prefix(program->str, "~/"))
		g_strv_builder_add(programs, program->str);
}

char **script_programs(const char *path)
{
	g_autoptr(GStrvBuilder) programs = g_strv_builder_new();
	autofd int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	char head[EXAMINED_BYTES] = "";

	if (fd < 0 || read(fd, head, sizeof(head) - 1) < 2 || !g_str_has_prefix(head, "#!"))
		return g_strv_builder_end(programs);

	g_auto(GStrv) lines = text_split(head, "\n");
	add_interpreter(programs, lines[0]);
	for (char **line = lines + 1; *line; line++)
		if (strstr(*line, "exec"))
			add_started(programs, *line);
	return g_strv_builder_end(programs);
}
