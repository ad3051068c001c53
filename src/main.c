/* Starts one of the three front ends: a command, the MCP server or the terminal interface. */
#include "base/memory.h"
#include "base/text.h"
#include "cli/cli.h"
#include "mcp/mcp.h"
#include "sandbox/layer_mounter.h"
#include "sandbox/limits/watcher.h"
#include "sandbox/network/gateway.h"
#include "sandbox/network/tunnel.h"
#include "sandbox/shell/supervisor.h"
#include "tui/tui.h"

#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

/* If a standard stream stayed closed, the next file opened would get what is printed to it. */
static void hold_standard_streams(void)
{
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0)
			open("/dev/null", O_RDONLY);
}

static int run_interface(const char *dir, const char *config)
{
	g_autoptr(GError) error = NULL;

	if (!tui_run(dir, config, &error))
		return cli_report(error);
	return 0;
}

static int run_mcp_server(const struct invocation *invocation, const cJSON *options)
{
	g_autoptr(GError) error = NULL;

	if (!mcp_run(invocation->dir, invocation->config, options, &error))
		return cli_report(error);
	return 0;
}

/* Threads of the gateway may still run, so nothing is cleaned up. */
static _Noreturn void run_step_and_exit(int (*step)(char **, GError **), char **args)
{
	GError *error = NULL;
	const int status = step(args, &error);

	_exit(status < 0 ? cli_report(error) : status);
}

int main(int argc, char **argv)
{
	g_autoptr(GError) error = NULL;
	struct invocation invocation;

	if (argc < 1)
		return ERR_USAGE;
	/* This comes first, since a command would inherit the signals that are ignored below. */
	if (text_is(argv[1], WATCHER_OPTION)) {
		char **rest = watcher_start(argv + 2, &error);
		if (rest)
			layer_mounter_run(rest, &error);
		return cli_report(error);
	}
	if (text_is(argv[1], GATEWAY_OPTION))
		run_step_and_exit(gateway_run, argv + 2);
	if (text_is(argv[1], TUNNEL_OPTION))
		run_step_and_exit(tunnel_run_launcher, argv + 2);
	if (text_is(argv[1], SUPERVISOR_OPTION))
		supervisor_run();
	hold_standard_streams();
	memory_configure();
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	if (!cli_parse(&invocation, argv, &error))
		return cli_report(error);

	const bool has_command =
		invocation.words[0] || invocation.help || invocation.version || invocation.json;
	if (!has_command)
		return run_interface(invocation.dir, invocation.config);

	struct next_frontend next = { 0 };
	const int status = cli_run(&invocation, &next);
	g_autofree char *board = next.board;
	g_autoptr(cJSON) mcp = next.mcp;
	if (mcp)
		return run_mcp_server(&invocation, mcp);
	if (board)
		return run_interface(board, invocation.config);
	return status;
}
