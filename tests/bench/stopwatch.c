/*
 * Usage: stopwatch RUNS COMMAND... [:: COMMAND...]...
 * Runs the commands in turn, so that a change in the machine's load reaches all alike, and prints
 * each one's median in ms. The word {} is the run's number. A command that fails ends it all.
 */
#include "base/text.h"
#include "tests/bench/median.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

/* What one command left unwritten would otherwise be charged to the next one that syncs. */
static void write_out_earlier_changes(void)
{
	const int folder = open(".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (folder < 0 || syncfs(folder) != 0) {
		perror("stopwatch: cannot sync this folder's file system");
		exit(1);
	}
	close(folder);
}

static double time_one(char **words, size_t run)
{
	g_autoptr(GPtrArray) argv = g_ptr_array_new();
	g_autofree char *number = g_strdup_printf("%zu", run + 1);
	g_autofree char *program = g_find_program_in_path(*words);
	posix_spawn_file_actions_t actions;
	pid_t pid;
	int status = -1;

	for (char **word = words; *word; word++)
		g_ptr_array_add(argv, text_is(*word, "{}") ? number : *word);
	g_ptr_array_add(argv, NULL);
	posix_spawn_file_actions_init(&actions);
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		posix_spawn_file_actions_addopen(&actions, fd, "/dev/null", O_RDWR, 0);
	write_out_earlier_changes();

	const double start = now_ms();
	if (program && !posix_spawn(&pid, program, &actions, NULL, (char **)argv->pdata, environ))
		waitpid(pid, &status, 0);
	const double took = now_ms() - start;
	posix_spawn_file_actions_destroy(&actions);
	if (status != 0) {
		fprintf(stderr, "stopwatch: failed: %s\n", g_strjoinv(" ", (char **)argv->pdata));
		exit(1);
	}
	return took;
}

int main(int argc, char **argv)
{
	const size_t runs = argc > 2 ? strtoul(argv[1], NULL, 10) : 0;
	g_autoptr(GPtrArray) commands = g_ptr_array_new();

	if (!runs) {
		fputs("usage: stopwatch RUNS COMMAND... [:: COMMAND...]...\n", stderr);
		return 2;
	}
	for (int i = 1; i < argc - 1; i++) {
		if (i == 1 || text_is(argv[i], "::")) {
			argv[i] = NULL;
			g_ptr_array_add(commands, argv + i + 1);
		}
	}

	g_autofree double *times = g_new0(double, runs * commands->len);
	for (size_t run = 0; run < runs; run++)
		for (guint c = 0; c < commands->len; c++)
			times[c * runs + run] = time_one(commands->pdata[c], run);
	for (guint c = 0; c < commands->len; c++)
		printf("%.2f%c", median(times + c * runs, runs),
		       c + 1 < commands->len ? ' ' : '\n');
	return 0;
}
