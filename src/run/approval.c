#include "run/approval.h"

#include "base/copy_setup.h"
#include "base/text.h"
#include "plan/rules.h"
#include "sandbox/network/allowed_hosts.h"
#include "worker/catalog.h"

static void line_clear(void *line)
{
	g_strfreev(((struct approval_line *)line)->items);
}

static GArray *lines_new(void)
{
	GArray *lines = g_array_new(FALSE, FALSE, sizeof(struct approval_line));

	g_array_set_clear_func(lines, line_clear);
	return lines;
}

static void add_items(GArray *lines, const char *label, enum field_style style,
		      const char *const *items)
{
	g_autoptr(GStrvBuilder) shown = g_strv_builder_new();

	if (text_empty(*items))
		return;
	for (; *items; items++) {
		g_autofree char *visible = text_visible(*items);
		g_strv_builder_add(shown, g_strchomp(visible));
	}

	const struct approval_line line = { label, style, g_strv_builder_end(shown) };
	g_array_append_val(lines, line);
}

static void add_text(GArray *lines, const char *label, enum field_style style, const char *text)
{
	add_items(lines, label, style, (const char *[]){ text, NULL });
}

static void add_value(GArray *lines, const char *label, enum field_style style, const cJSON *value)
{
	g_auto(GStrv) items = json_texts(value);

	if (style != STYLE_IDS) {
		add_items(lines, label, style, text_list(items));
		return;
	}

	g_autofree char *joined = g_strjoinv(" ", items);
	add_text(lines, label, style, joined);
}

/* A project may ignore many paths, so they share one line. */
static void add_joined(GArray *lines, const char *label, enum field_style style, const cJSON *list)
{
	g_auto(GStrv) items = json_texts(list);
	g_autofree char *joined = g_strjoinv(", ", items);

	add_text(lines, label, style, joined);
}

static void add_network(GArray *lines, struct network_policy network, const char *ending)
{
	const char *const labels[] = { "network", "services" };
	char *const texts[] = { network_describe_hosts(network),
				network_describe_services(network) };

	for (size_t i = 0; i < COUNT(texts); i++) {
		if (!texts[i])
			continue;

		g_autofree char *text = g_strconcat(texts[i], ending, NULL);
		add_text(lines, labels[i], STYLE_NETWORK, text);
		g_free(texts[i]);
	}
}

GArray *approval_task_lines(const struct worker_catalog *catalog, const struct task_spec *spec)
{
	GArray *lines = lines_new();
	const cJSON *part;

	for (const struct task_field *field = task_fields; field->name; field++)
		if (field->label && !field->shown_apart)
			add_value(lines, field->label, field->style,
				  json_get(spec->json, field->name));
	cJSON_ArrayForEach(part, json_get(spec->json, "taskPackage"))
		add_value(lines, part->string, STYLE_TEXT, part);
	add_network(lines, spec->network, "");
	if (spec->network.access != NETWORK_HOST)
		add_network(lines, catalog_agent_network(catalog, spec), ", through its agent");

	const char *why_unmetered = catalog_why_unmetered(catalog, spec);
	if (why_unmetered) {
		g_autofree char *text = g_strdup_printf(
			"not metered, since %s; only what the agent reports counts", why_unmetered);
		add_text(lines, "tokens", STYLE_TEXT, text);
	}
	return lines;
}

GArray *approval_allowed_host_lines(const struct worker_catalog *catalog,
				    const struct task_spec *spec, char *const *host_answers)
{
	const struct network_policy network =
		network_union(spec->network, catalog_agent_network(catalog, spec));
	g_auto(GStrv) hosts = allowed_hosts_always(host_answers, network);
	GArray *lines = lines_new();

	if (!*hosts || network.access == NETWORK_HOST)
		return lines;

	g_autofree char *list = g_strjoinv(", ", hosts);
	g_autofree char *text = g_strconcat(list, ", which you always allow", NULL);
	add_text(lines, "network", STYLE_NETWORK, text);
	return lines;
}

/* The built-in rules are the same on every board, so only those that somebody wrote are listed. */
static void add_rules(GArray *lines, const struct plan *plan)
{
	g_autoptr(cJSON) built_in = rules_merge(NULL, NULL);
	const cJSON *rule;

	cJSON_ArrayForEach(rule, json_get(plan->json, "boardRules")) {
		const char *id = json_string(rule, "id");
		const char *text = json_string(rule, "text");
		if (!text_is(text, json_string(rules_find(built_in, id), "text")))
			add_text(lines, id, STYLE_TEXT, text);
	}
}

GArray *approval_plan_lines(const struct plan *plan)
{
	GArray *lines = lines_new();

	if (!text_is(plan->goal, plan->summary))
		add_text(lines, "goal", STYLE_TEXT, plan->goal);
	if (plan->base.commit) {
		g_autofree char *base =
			g_strdup_printf("%s at %.12s, without your uncommitted edits",
					plan->base.ref, plan->base.commit);
		add_text(lines, "base", STYLE_TEXT, base);
	}
	if (plan->accept_all)
		add_text(lines, "acceptance", STYLE_TEXT,
			 "all: every result waits for you, and so do the tasks after it");
	add_rules(lines, plan);
	return lines;
}

GArray *approval_preparation_lines(const cJSON *preparation)
{
	GArray *lines = lines_new();
	g_auto(CopySetup) setup = copy_setup_from_json(preparation);
	g_autofree char *reach =
		g_strconcat("the setup runs first, with ", copy_setup_reach(&setup), NULL);

	add_value(lines, "copies", STYLE_PATHS, json_get(preparation, "copyIgnored"));
	add_joined(lines, "copies", STYLE_PATHS, json_get(preparation, "warm"));
	add_joined(lines, "left out", STYLE_TEXT, json_get(preparation, "leftOut"));
	add_text(lines, "setup", STYLE_COMMAND, setup.command);
	if (!text_empty(setup.command))
		add_text(lines, "network", STYLE_NETWORK, reach);
	return lines;
}

GArray *approval_check_lines(const char *const *commands)
{
	GArray *lines = lines_new();

	if (!commands || !*commands)
		return lines;
	add_items(lines, "verify", STYLE_COMMAND, commands);
	add_text(lines, "runs on", STYLE_TEXT, "every writer's result, without the network");
	return lines;
}

GArray *approval_proposed_check_lines(const char *plan_id, const char *const *commands)
{
	GArray *lines = lines_new();
	g_autofree char *how = g_strdup_printf("'approve %s' takes it for every writer from now "
					       "on, and --verify '' declines it; a "
					       "script needs --checks",
					       plan_id);

	add_items(lines, "proposed check", STYLE_COMMAND, commands);
	add_text(lines, "your choice", STYLE_TEXT, how);
	return lines;
}

bool approval_covers_copies(const struct plan *plan)
{
	for (const struct task_spec *spec = plan->tasks; spec < plan->tasks + plan->count; spec++)
		if (spec->run || spec->verify || spec->writes)
			return true;
	return false;
}

bool approval_asks_more(const struct plan *plan, const struct plan *other)
{
	if (plan_has_writer(plan) && !plan_has_writer(other))
		return true;
	return approval_covers_copies(plan) && !approval_covers_copies(other);
}
