#include "base/net/network.h"

#include "base/net/host.h"
#include "base/net/host_entry.h"
#include "base/text.h"

#define JOB_NAME_LENGTH 24
#define LONGEST_SHOWN 80 /* bytes of a faulty entry */

char **network_items(const char *list)
{
	return text_split(text_or(list, ""), " ");
}

/* Returns the interned list of the items of both, each once, or NULL if there are none. */
static const char *join_lists(const char *first, const char *second)
{
	if (!second)
		return first;

	g_autofree char *both = g_strconcat(text_or(first, ""), " ", second, NULL);
	g_auto(GStrv) items = network_items(both);
	g_autoptr(GPtrArray) kept = g_ptr_array_new();
	for (char **item = items; *item; item++)
		if (!g_ptr_array_find_with_equal_func(kept, *item, g_str_equal, NULL))
			g_ptr_array_add(kept, *item);
	if (kept->len == 0)
		return NULL;
	g_ptr_array_add(kept, NULL);

	g_autofree char *joined = g_strjoinv(" ", (char **)kept->pdata);
	return g_intern_string(joined);
}

static struct network_policy policy_of_lists(const char *hosts, const char *services)
{
	struct network_policy policy = { .hosts = join_lists(NULL, hosts),
					 .services = join_lists(NULL, services) };

	if (policy.hosts || policy.services)
		policy.access = NETWORK_LISTED;
	return policy;
}

static struct network_policy policy_of_own_hosts(const char *hosts)
{
	struct network_policy policy = policy_of_lists(hosts, NULL);

	policy.own_hosts = policy.hosts;
	return policy;
}

static char *port_normal(const char *text)
{
	int port;

	if (!host_port_parse(text, &port))
		return NULL;
	return g_strdup_printf("%d", port);
}

/* Returns NULL for a setting that is absent. The caller frees. */
static char *sound_entries(const cJSON *setting, char *(*normal)(const char *))
{
	if (!setting || cJSON_IsBool(setting))
		return NULL;

	g_auto(GStrv) given = json_texts(setting);
	GString *list = g_string_new(NULL);
	for (char **text = given; *text; text++) {
		g_autofree char *entry = normal(*text);
		if (entry)
			g_string_append_printf(list, " %s", entry);
	}
	return g_string_free(list, FALSE);
}

struct network_policy network_read(const cJSON *object)
{
	const cJSON *network = json_get(object, "network");
	g_autofree char *hosts = sound_entries(network, host_entry_normal);
	g_autofree char *services = sound_entries(json_get(object, "services"), port_normal);
	struct network_policy policy = policy_of_lists(hosts, services);

	if (cJSON_IsTrue(network))
		policy.access = NETWORK_HOST;
	policy.has_setting = policy.hosts != NULL;
	return policy;
}

const char *network_job_name(const char *id, const char *created_at)
{
	/* After a checkout, another task may have the same id. */
	g_autofree char *both = g_strconcat(text_or(id, ""), " ", created_at, NULL);
	g_autofree char *sum = g_compute_checksum_for_string(G_CHECKSUM_SHA256, both, -1);

	sum[JOB_NAME_LENGTH] = '\0';
	return g_intern_string(sum);
}

struct network_policy network_of_task(const cJSON *task)
{
	struct network_policy policy = network_read(task);

	policy.task_lists_hosts = policy.hosts != NULL;
	if (policy.task_lists_hosts)
		policy.job =
			network_job_name(json_string(task, "id"), json_string(task, "createdAt"));
	return policy;
}

struct network_policy network_of_agent(const cJSON *agent)
{
	struct network_policy policy = network_read(agent);

	if (!agent)
		return policy;
	policy.own_hosts = policy.hosts;
	policy.agent = g_intern_string(text_or(agent->string, "unnamed"));
	policy.unneeded = network_of_hosts(json_get(agent, "unneeded")).hosts;
	return policy;
}

struct network_policy network_of_hosts(const cJSON *hosts)
{
	g_autofree char *list = sound_entries(hosts, host_entry_normal);

	return policy_of_own_hosts(list);
}

struct network_policy network_of_url(const char *url)
{
	int port;
	g_autofree char *host = host_of_url(url, &port);

	if (port <= 0)
		port = g_ascii_strncasecmp(url, "https:", 6) == 0 ? HTTPS_PORT : HTTP_PORT;
	if (host_is_loopback(host)) {
		g_autofree char *service = g_strdup_printf("%d", port);
		return policy_of_lists(NULL, service);
	}

	g_autofree char *written = host_entry_format(&(struct host_entry){ host, port });
	g_autofree char *entry = host_entry_normal(written);
	if (!entry || *entry == '*')
		return (struct network_policy){ 0 };
	return policy_of_own_hosts(entry);
}

struct network_policy network_union(struct network_policy a, struct network_policy b)
{
	return (struct network_policy){
		.access = MAX(a.access, b.access),
		.hosts = join_lists(a.hosts, b.hosts),
		.services = join_lists(a.services, b.services),
		.has_setting = a.has_setting || b.has_setting,
		.own_hosts = join_lists(a.own_hosts, b.own_hosts),
		.job = text_or(a.job, b.job),
		.agent = text_or(a.agent, b.agent),
		.task_lists_hosts = a.task_lists_hosts || b.task_lists_hosts,
		.unneeded = join_lists(a.unneeded, b.unneeded),
	};
}

struct network_policy network_only_services(struct network_policy policy)
{
	return policy_of_lists(NULL, policy.services);
}

static char *with_commas(const char *list)
{
	g_auto(GStrv) items = network_items(list);

	return g_strjoinv(", ", items);
}

char *network_describe_hosts(struct network_policy policy)
{
	if (policy.access == NETWORK_HOST)
		return g_strdup("the host's whole network");
	if (!policy.hosts)
		return NULL;
	return with_commas(policy.hosts);
}

char *network_describe_services(struct network_policy policy)
{
	if (!policy.services)
		return NULL;

	g_autofree char *ports = with_commas(policy.services);
	return g_strdup_printf("port%s %s of this machine", strchr(ports, ',') ? "s" : "", ports);
}

/* A list may also be one text with commas, as a form or a command gives it. */
static char **entries_of(const cJSON *value)
{
	g_auto(GStrv) texts = json_texts(value);
	g_autofree char *joined = g_strjoinv(",", texts);

	return text_split(joined, ",\n");
}

static cJSON *refuse_entry(const char *rule, const char *entry, GError **err)
{
	g_autofree char *clean = text_clean(entry, TEXT_LINE);
	g_autofree char *shown = text_cut(clean, LONGEST_SHOWN);

	return fail_null(err, ERR_USAGE, "%s, and '%s' is none", rule, shown);
}

/* The URL is not quoted, since it may hold a login. */
static cJSON *refuse_url(const char *url, GError **err)
{
	const struct network_policy server = network_of_url(url);

	if (server.services)
		return fail_null(err, ERR_USAGE,
				 "network lists a URL of this machine; write 'services: [%s]'",
				 server.services);
	return fail_null(err, ERR_USAGE, "network lists hosts and not URLs; write %s",
			 text_or(server.hosts, "a name such as example.test"));
}

cJSON *network_check_hosts(const cJSON *value, GError **err)
{
	static const char *const flags[] = { "false", "true", "no", "yes", "off", "on", NULL };
	g_auto(GStrv) entries = entries_of(value);
	const guint count = g_strv_length(entries);
	g_autoptr(cJSON) hosts = cJSON_CreateArray();

	if (count == 1 && text_index(*entries, flags) >= 0)
		return cJSON_CreateBool(text_index(*entries, flags) % 2);
	if (count == 1 && g_ascii_strcasecmp(*entries, "none") == 0)
		return cJSON_CreateFalse();
	if (count > NETWORK_MAX_HOSTS)
		return fail_null(err, ERR_USAGE, "network lists %u hosts, and the limit is %d",
				 count, NETWORK_MAX_HOSTS);
	for (char **entry = entries; *entry; entry++) {
		if (strstr(*entry, "://"))
			return refuse_url(*entry, err);

		g_autofree char *normal = host_entry_normal(*entry);
		if (!normal || text_index(normal, flags) >= 0)
			return refuse_entry("network must be true or false, or list hosts such as "
					    "example.test, *.example.test or example.test:8443",
					    *entry, err);
		if (*normal != '[' && !g_ascii_isdigit(*normal)) {
			g_autofree char *name = g_strndup(normal, strcspn(normal, ":"));
			if (host_is_loopback(name))
				return fail_null(err, ERR_USAGE,
						 "network cannot list %s, which is this machine; "
						 "list its port under services",
						 name);
		}
		cJSON_AddItemToArray(hosts, cJSON_CreateString(normal));
	}
	return g_steal_pointer(&hosts);
}

cJSON *network_check_services(const cJSON *value, GError **err)
{
	g_auto(GStrv) entries = entries_of(value);
	g_autoptr(cJSON) ports = cJSON_CreateArray();
	int port;

	if (g_strv_length(entries) > NETWORK_MAX_SERVICES)
		return fail_null(err, ERR_USAGE, "services lists %u ports, and the limit is %d",
				 g_strv_length(entries), NETWORK_MAX_SERVICES);
	for (char **entry = entries; *entry; entry++) {
		if (!host_port_parse(*entry, &port))
			return refuse_entry("services must list ports from 1 to 65535", *entry,
					    err);
		cJSON_AddItemToArray(ports, cJSON_CreateNumber(port));
	}
	return g_steal_pointer(&ports);
}
