#include "sandbox/network/registry_hosts.h"

#include "base/embedded.h"
#include "base/file.h"
#include "base/net/host_entry.h"
#include "base/process.h"
#include "base/text.h"
#include "sandbox/network/address_rule.h"
#include "sandbox/network/allowed_hosts.h"

#define ASK_MS 10000
#define MOST_FOUND 30
#define URL_PATTERN "https?://[^\\s\"'<>,|)]+"

/* Returns the folders of the project, at its top or just below it, that have one of these files. */
static char **folders_with(const char *root, const cJSON *names)
{
	g_autoptr(GStrvBuilder) folders = g_strv_builder_new();
	g_auto(GStrv) below = file_list(root);
	const guint count = g_strv_length(below);
	const cJSON *name;

	for (guint i = 0; i <= count; i++) {
		g_autofree char *folder = g_build_filename(root, below[i], NULL);
		cJSON_ArrayForEach(name, names) {
			g_autofree char *path = g_build_filename(folder, name->valuestring, NULL);
			if (!file_exists(path))
				continue;
			g_strv_builder_add(folders, folder);
			break;
		}
	}
	return g_strv_builder_end(folders);
}

/* It starts outside the project, whose files could otherwise choose the program that runs. */
static void ask(const char *script, char **folders, GString *answers)
{
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	struct exit exit;

	g_strv_builder_add_many(builder, "/bin/sh", "-c", script, "sh", NULL);
	g_strv_builder_addv(builder, (const char **)folders);

	g_auto(GStrv) argv = g_strv_builder_end(builder);
	const struct command command = {
		.argv = text_list(argv), .dir = "/", .out = answers, .time_limit = ASK_MS
	};
	process_run(&command, &exit, NULL);
	g_string_append_c(answers, '\n');
}

/* A project's files name some of them, and must not slip in a metadata service. */
static bool is_forbidden_address(const char *host)
{
	g_auto(HostEntry) entry = { 0 };
	struct in6_addr address;

	if (!host || !host_entry_parse(&entry, host, HTTPS_PORT))
		return false;
	if (!address_from_text(entry.host, &address))
		return false;
	return address_classify(&address, NULL, 0) != ADDRESS_ELSEWHERE;
}

static guint count_entries(struct network_policy policy)
{
	g_auto(GStrv) hosts = network_items(policy.hosts);
	g_auto(GStrv) services = network_items(policy.services);

	return g_strv_length(hosts) + g_strv_length(services);
}

static struct network_policy servers_in(const GString *answers)
{
	g_autoptr(GRegex) pattern = g_regex_new(URL_PATTERN, G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;
	struct network_policy found = { 0 };

	for (g_regex_match(pattern, answers->str, 0, &match);
	     g_match_info_matches(match) && count_entries(found) < MOST_FOUND;
	     g_match_info_next(match, NULL)) {
		g_autofree char *url = g_match_info_fetch(match, 0);
		const struct network_policy server = network_of_url(url);
		if (!is_forbidden_address(server.hosts))
			found = network_union(found, server);
	}
	return found;
}

struct network_policy registry_hosts_find(const struct workspace *workspace)
{
	g_autoptr(GString) answers = g_string_new(NULL);
	const cJSON *tool;

	cJSON_ArrayForEach(tool, json_get(embedded_yaml("registries.yaml"), "hosts")) {
		g_auto(GStrv) folders = folders_with(workspace->root, json_get(tool, "when"));
		if (*folders)
			ask(json_string(tool, "ask"), folders, answers);
	}

	const struct network_policy found = servers_in(answers);
	g_autofree char *folder = workspace_path(workspace, HOSTS_FOLDER);
	if (found.hosts)
		allowed_hosts_note_registries(folder, found.hosts);
	return found;
}

static bool asks_for_registries(const cJSON *task)
{
	g_auto(GStrv) hosts = network_items(network_read(task).hosts);

	return g_strv_contains(text_list(hosts), REGISTRIES_WORD);
}

/* Entries are added to what the task has, so that a faulty one is still there to be refused. */
static void add_missing(cJSON *task, const char *field, const char *list, const char *without)
{
	g_auto(GStrv) given = json_texts(json_get(task, field));
	g_autofree char *joined = g_strjoinv(",", given);
	g_auto(GStrv) own = text_split(joined, ",");
	g_auto(GStrv) added = network_items(list);

	json_set(task, field, NULL);
	for (char **item = own; *item; item++)
		if (!text_is(*item, without))
			json_push(task, field, cJSON_CreateString(*item));
	for (char **item = added; *item; item++)
		if (!g_strv_contains(text_list(own), *item))
			json_push(task, field, cJSON_CreateString(*item));
}

bool registry_hosts_fill_in(const struct workspace *workspace, cJSON *tasks)
{
	struct network_policy found = { 0 };
	bool was_asked = false;
	cJSON *task;

	cJSON_ArrayForEach(task, tasks) {
		if (!asks_for_registries(task))
			continue;
		if (!was_asked)
			found = registry_hosts_find(workspace);
		was_asked = true;
		if (found.hosts)
			add_missing(task, "network", found.hosts, REGISTRIES_WORD);
		if (found.services)
			add_missing(task, "services", found.services, NULL);
	}
	return was_asked;
}
