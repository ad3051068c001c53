/*
 * Usage: rewrite FILE
 * The least that a durable change to a file can cost: reads it, writes the same bytes beside it,
 * syncs them, renames them over it and syncs the folder. It links nothing but the C library.
 */
#include <fcntl.h>
#include <libgen.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static void check(bool has_worked, const char *step)
{
	if (has_worked)
		return;
	perror(step);
	exit(1);
}

int main(int argc, char **argv)
{
	char temp[4096];
	struct stat st;

	if (argc != 2) {
		fputs("usage: rewrite FILE\n", stderr);
		return 2;
	}
	snprintf(temp, sizeof(temp), "%s.saving", argv[1]);

	const int from = open(argv[1], O_RDONLY | O_CLOEXEC);
	check(from >= 0 && fstat(from, &st) == 0, argv[1]);
	const size_t size = (size_t)st.st_size;
	char *bytes = malloc(size + 1);
	check(bytes && read(from, bytes, size) == st.st_size, "read");
	close(from);

	const int to = open(temp, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
	check(to >= 0 && write(to, bytes, size) == st.st_size && fsync(to) == 0, temp);
	free(bytes);
	check(rename(temp, argv[1]) == 0, "rename");

	const int folder = open(dirname(temp), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	check(folder >= 0 && fsync(folder) == 0, "sync the folder");
	return 0;
}
