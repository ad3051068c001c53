#include "cli/cli.h"
#include "mcp/mcp.h"
#include "tui/tui.h"

#include <fcntl.h>
#include <malloc.h>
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
	struct invocation invocation;

	if (argc < 1)
		return ERR_USAGE;
	hold_standard_streams();
	/* Left to itself, glibc would keep freed copies of a large board, in each thread's heap. */
	mallopt(M_MMAP_THRESHOLD, 256 << 10);
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	if (!cli_parse(&invocation, argv, &error))
		return cli_report(error);

	const bool command =
		invocation.words[0] || invocation.help || invocation.version || invocation.json;
	struct next_frontend next = { 0 };
	const int status = command ? cli_run(&invocation, &next) : 0;
	g_autofree char *board = next.board;
	g_autoptr(cJSON) mcp = next.mcp;
	if (mcp)
		return mcp_run(invocation.dir, invocation.config, mcp, &error) ? 0
									       : cli_report(error);
	if (command && !board)
		return status;
	return tui_run(board ? board : invocation.dir, invocation.config, &error)
		       ? 0
		       : cli_report(error);
}
