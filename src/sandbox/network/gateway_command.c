#include "sandbox/network/gateway_command.h"

#include "base/process.h"
#include "base/text.h"
#include "sandbox/network/allowed_hosts.h"
#include "sandbox/network/gateway.h"
#include "sandbox/network/gateway_order.h"
#include "sandbox/network/tunnel.h"

/* It is below the ports that the kernel hands out, and no usual server's. */
#define FIRST_PROXY_PORT 23128
#define LOOPBACK "localhost,127.0.0.1,::1"

static bool has_own_network(const struct gateway_need *need)
{
	return need->workspace->config->sandbox && need->network.access != NETWORK_HOST;
}

static bool has_tunnel(const struct gateway_need *need)
{
	return need->has_launcher && need->scheduler_port;
}

bool gateway_enters_sandbox(const struct gateway_need *need)
{
	return has_own_network(need) && (network_allows_any(need->network) || need->scheduler_port);
}

static bool has_gateway(const struct gateway_need *need)
{
	return gateway_enters_sandbox(need) || has_tunnel(need);
}

void gateway_add_before_launcher(const struct gateway_need *need, GStrvBuilder *argv)
{
	if (!has_tunnel(need))
		return;

	g_autofree char *port = g_strdup_printf("%d", need->scheduler_port);
	g_strv_builder_add_many(argv, "/proc/self/exe", TUNNEL_OPTION, port, NULL);
}

void gateway_add_after_launcher(const struct gateway_need *need, GStrvBuilder *argv)
{
	if (!has_gateway(need))
		return;

	g_autofree char *self = need->has_launcher ? process_self() : g_strdup("/proc/self/exe");
	g_strv_builder_add_many(argv, self, GATEWAY_OPTION, NULL);
}

static int choose_proxy_port(const struct gateway_need *need)
{
	g_auto(GStrv) services = network_items(need->network.services);

	for (int port = FIRST_PROXY_PORT;; port++) {
		g_autofree char *text = g_strdup_printf("%d", port);
		if (port != need->scheduler_port && !g_strv_contains(text_list(services), text))
			return port;
	}
}

static const char *in_either_case(char **env, const char *lower)
{
	g_autofree char *upper = g_ascii_strup(lower, -1);

	return text_or(g_environ_getenv(env, lower), g_environ_getenv(env, upper));
}

/* With a `value` of NULL, it unsets them. This function takes `env`. */
static char **set_in_both_cases(char **env, const char *lower, const char *value)
{
	g_autofree char *upper = g_ascii_strup(lower, -1);

	if (!value)
		return g_environ_unsetenv(g_environ_unsetenv(env, lower), upper);
	return g_environ_setenv(g_environ_setenv(env, lower, value, TRUE), upper, value, TRUE);
}

static struct user_proxies user_proxies_in(char **env)
{
	const char *for_all = text_or(in_either_case(env, "all_proxy"),
				      text_or(g_getenv("all_proxy"), g_getenv("ALL_PROXY")));

	return (struct user_proxies){ .https = text_or(in_either_case(env, "https_proxy"), for_all),
				      .http = text_or(in_either_case(env, "http_proxy"), for_all),
				      .exceptions = in_either_case(env, "no_proxy") };
}

/* Java reads no proxy variable. The last two options have Maven 3.9 and 4 heed the others. */
static char **with_java_proxy(char **env, int port)
{
	g_autofree char *options = g_strdup_printf(
		"%s -Dhttp.proxyHost=127.0.0.1 -Dhttp.proxyPort=%d -Dhttps.proxyHost=127.0.0.1 "
		"-Dhttps.proxyPort=%d -Daether.connector.http.useSystemProperties=true "
		"-Daether.transport.apache.useSystemProperties=true",
		text_or(g_environ_getenv(env, "JAVA_TOOL_OPTIONS"), ""), port, port);

	return g_environ_setenv(env, "JAVA_TOOL_OPTIONS", g_strchug(options), TRUE);
}

/* This function takes `env`. */
static char **with_our_proxy(char **env, int port)
{
	g_autofree char *url = g_strdup_printf("http://127.0.0.1:%d", port);

	env = set_in_both_cases(env, "http_proxy", url);
	env = set_in_both_cases(env, "https_proxy", url);
	env = set_in_both_cases(env, "all_proxy", NULL);
	env = set_in_both_cases(env, "no_proxy", LOOPBACK);
	/* Node's own fetch() and Yarn 2 pass over those. */
	env = g_environ_setenv(env, "NODE_USE_ENV_PROXY", "1", TRUE);
	env = g_environ_setenv(env, "YARN_HTTP_PROXY", url, TRUE);
	env = g_environ_setenv(env, "YARN_HTTPS_PROXY", url, TRUE);
	return with_java_proxy(env, port);
}

char **gateway_set_variables(const struct gateway_need *need, char **env)
{
	if (!has_gateway(need))
		return env;

	g_autofree char *folder = workspace_path(need->workspace, HOSTS_FOLDER);
	struct gateway_order order = { .network = need->network,
				       .proxies = user_proxies_in(env),
				       .hosts_folder = folder,
				       .scheduler_port = need->scheduler_port,
				       .has_own_network = has_own_network(need),
				       .has_launcher = need->has_launcher };
	if (order.has_own_network && network_reaches_hosts(need->network))
		order.proxy_port = choose_proxy_port(need);
	if (has_tunnel(need))
		order.scheduler_network = gateway_order_this_network();

	g_autofree char *text = gateway_order_encode(&order);
	env = g_environ_setenv(env, GATEWAY_VARIABLE, text, TRUE);
	if (!order.proxy_port)
		return env;
	return with_our_proxy(env, order.proxy_port);
}
