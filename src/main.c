#include "cli/cli.h"
#include "tui/tui.h"

#include <signal.h>

int main(int argc, char **argv)
{
	g_autoptr(GError) error = NULL;
	struct invocation invocation;

	(void)argc;
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	if (!cli_parse(&invocation, argv, &error))
		return cli_report(error);
	if (invocation.words[0] || invocation.help || invocation.version)
		return cli_run(&invocation);
	return tui_run(invocation.dir, invocation.config, &error) ? 0 : cli_report(error);
}
