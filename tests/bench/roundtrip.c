/*
 * Usage: roundtrip STARTS REPEATS LINE COMMAND...
 * Sends the line to a server and waits for a line back. It prints the median in ms: from starting
 * the server to its first answer or, with REPEATS, of that many further exchanges with each.
 */
#include "base/file.h"
#include "base/process.h"
#include "tests/bench/median.h"

#include <poll.h>
#include <stdio.h>
#include <unistd.h>

static void exchange(const struct process *server, const char *line)
{
	char block[65536];
	ssize_t got = file_write_all(server->in, span_of(line));

	do {
		if (got <= 0 || poll(&(struct pollfd){ server->out, POLLIN }, 1, -1) < 0 ||
		    (got = read(server->out, block, sizeof(block))) <= 0)
			g_error("the server gave no answer");
	} while (block[got - 1] != '\n');
}

int main(int argc, char **argv)
{
	const size_t starts = argc > 4 ? strtoul(argv[1], NULL, 10) : 0;

	if (!starts) {
		fputs("usage: roundtrip STARTS REPEATS LINE COMMAND...\n", stderr);
		return 2;
	}
	const size_t repeats = strtoul(argv[2], NULL, 10);
	g_autofree char *line = g_strconcat(argv[3], "\n", NULL);
	g_autofree double *times = g_new(double, starts *MAX(repeats, 1));
	size_t count = 0;
	for (size_t run = 0; run < starts; run++) {
		struct process server;
		double began = now_ms();
		if (!process_start(&server, &(struct command){ (const char *const *)argv + 4 },
				   NULL))
			g_error("cannot start %s", argv[4]);
		exchange(&server, line);
		if (!repeats)
			times[count++] = now_ms() - began;
		for (size_t i = 0; i < repeats; i++) {
			began = now_ms();
			exchange(&server, line);
			times[count++] = now_ms() - began;
		}
		process_end(&server);
	}
	printf("%.2f\n", median(times, count));
	return 0;
}
