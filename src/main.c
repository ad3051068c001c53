#include "cli/cli.h"
#include "tui/tui.h"

#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

/* Were one of the three closed, the next file opened would get what is printed to it. */
static void hold_standard_streams(void)
{
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0)
			open("/dev/null", O_RDONLY);
}

int main(int argc, char **argv)
{
	g_autoptr(GError) error = NULL;
	g_autofree char *board = NULL;
	struct invocation invocation;

	if (argc < 1)
		return ERR_USAGE;
	hold_standard_streams();
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	if (!cli_parse(&invocation, argv, &error))
		return cli_report(error);
	if (invocation.words[0] || invocation.help || invocation.version || invocation.json) {
		const int status = cli_run(&invocation, &board);
		if (!board)
			return status;
	}
	return tui_run(board ? board : invocation.dir, invocation.config, &error)
		       ? 0
		       : cli_report(error);
}
