#include "sandbox/network/gateway_order.h"

#include "base/text.h"

char *gateway_order_encode(const struct gateway_order *order)
{
	const struct network_policy *network = &order->network;
	g_autoptr(cJSON) json = json_object(
		"hosts", network->hosts, "ownHosts", network->own_hosts, "services",
		network->services, "job", network->job, "agent", network->agent, "unneeded",
		network->unneeded, "httpsProxy", order->proxies.https, "httpProxy",
		order->proxies.http, "noProxy", order->proxies.exceptions, "hostsFolder",
		order->hosts_folder, "schedulerNetwork", order->scheduler_network, NULL);

	json_set_bool(json, "taskListsHosts", network->task_lists_hosts);
	json_set_int(json, "proxyPort", order->proxy_port);
	json_set_int(json, "schedulerPort", order->scheduler_port);
	json_set_bool(json, "ownNetwork", order->has_own_network);
	json_set_bool(json, "launcher", order->has_launcher);
	return json_print(json);
}

static const char *interned(const cJSON *json, const char *name)
{
	return g_intern_string(json_string(json, name));
}

bool gateway_order_decode(struct gateway_order *order, const char *text, GError **err)
{
	g_autoptr(cJSON) json = json_parse(span_of(text_or(text, "")), NULL);

	if (!json_string(json, "hostsFolder"))
		return fail(err, ERR_USAGE,
			    "the gateway did not get " GATEWAY_VARIABLE
			    "; a launcher must pass the environment on");
	*order = (struct gateway_order){
		.network = { .hosts = interned(json, "hosts"),
			     .services = interned(json, "services"),
			     .own_hosts = interned(json, "ownHosts"),
			     .job = interned(json, "job"),
			     .agent = interned(json, "agent"),
			     .task_lists_hosts = json_bool(json, "taskListsHosts", false),
			     .unneeded = interned(json, "unneeded") },
		.proxies = { .https = interned(json, "httpsProxy"),
			     .http = interned(json, "httpProxy"),
			     .exceptions = interned(json, "noProxy") },
		.hosts_folder = interned(json, "hostsFolder"),
		.proxy_port = (int)json_int(json, "proxyPort", 0),
		.scheduler_port = (int)json_int(json, "schedulerPort", 0),
		.has_own_network = json_bool(json, "ownNetwork", false),
		.has_launcher = json_bool(json, "launcher", false),
		.scheduler_network = interned(json, "schedulerNetwork"),
	};
	return true;
}

const char *gateway_order_this_network(void)
{
	g_autofree char *boot = NULL;
	g_autofree char *namespace = g_file_read_link("/proc/self/ns/net", NULL);

	g_file_get_contents("/proc/sys/kernel/random/boot_id", &boot, NULL, NULL);

	g_autofree char *both = g_strconcat(text_or(boot, g_get_host_name()), namespace, NULL);
	return g_intern_string(both);
}
