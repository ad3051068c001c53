#include "run/plan_network.h"

#include "base/text.h"
#include "sandbox/network/registry_hosts.h"

static bool lists_hosts(const struct plan *plan)
{
	for (guint i = 0; i < plan->count; i++)
		if (plan->tasks[i].network.hosts)
			return true;
	return false;
}

struct plan *plan_with_registries(struct plan *plan, const struct workspace *workspace,
				  GError **err)
{
	if (!plan || !lists_hosts(plan))
		return plan;

	g_autoptr(cJSON) json = cJSON_Duplicate(plan->json, true);
	if (!registry_hosts_fill_in(workspace, cJSON_GetObjectItem(json, "tasks")))
		return plan;
	plan_unref(plan);
	return plan_new(json, err);
}

struct plan *plan_with_services(struct plan *plan, const struct config *config, GError **err)
{
	const struct network_policy configured = network_read(config->tree);
	struct plan_builder builder;

	if (!plan || !configured.services)
		return plan;

	g_autoptr(Plan) given = plan;
	if (!plan_begin(&builder, given->json, given->count, err))
		return NULL;
	for (guint i = 0; i < given->count; i++) {
		g_autoptr(cJSON) task = cJSON_Duplicate(given->tasks[i].json, true);
		g_auto(GStrv) ports =
			network_items(network_union(network_read(task), configured).services);
		json_set(task, "services", json_from_texts(text_list(ports)));
		plan_add(&builder, task);
	}
	return plan_end(&builder, err);
}
