/*
 * Usage: roundtrip COMMAND...
 * Stands between a client and a server that answers each line with a line. After each answer it
 * prints a line with the ms that it took. The server starts with the first request, which counts.
 */
#include "base/file.h"
#include "base/process.h"
#include "tests/bench/median.h"

#include <poll.h>
#include <stdio.h>
#include <unistd.h>

static GString *exchange(const struct process *server, const char *line)
{
	GString *answer = g_string_new(NULL);
	char block[65536];
	ssize_t got = file_write_all(server->in, span_of(line));

	do {
		if (got <= 0 || poll(&(struct pollfd){ server->out, POLLIN }, 1, -1) < 0 ||
		    (got = read(server->out, block, sizeof(block))) <= 0)
			g_error("the server gave no answer");
		g_string_append_len(answer, block, got);
	} while (block[got - 1] != '\n');
	return answer;
}

int main(int argc, char **argv)
{
	const struct command command = { (const char *const *)argv + 1 };
	struct process server;
	g_autofree char *line = NULL;
	size_t size = 0;
	bool started = false;

	if (argc < 2) {
		fputs("usage: roundtrip COMMAND...\n", stderr);
		return 2;
	}
	while (getline(&line, &size, stdin) > 0) {
		const double began = now_ms();
		started = started || process_start(&server, &command, NULL);
		if (!started)
			g_error("cannot start %s", argv[1]);
		g_autoptr(GString) answer = exchange(&server, line);
		printf("%s%.2f\n", answer->str, now_ms() - began);
		fflush(stdout);
	}
	if (started)
		process_end(&server);
	return 0;
}
