#include "run/plan_network.h"

#include "base/text.h"
#include "sandbox/network/registry_hosts.h"

static struct plan *replace_plan(struct plan *plan, const cJSON *json, GError **err)
{
	plan_unref(plan);
	return plan_new(json, err);
}

struct plan *plan_with_registries(struct plan *plan, const struct workspace *workspace,
				  GError **err)
{
	if (!plan)
		return NULL;

	g_autoptr(cJSON) json = cJSON_Duplicate(plan->json, true);
	if (!registry_hosts_fill_in(workspace, cJSON_GetObjectItem(json, "tasks")))
		return plan;
	return replace_plan(plan, json, err);
}

struct plan *plan_with_services(struct plan *plan, const struct config *config, GError **err)
{
	const struct network_policy configured = network_read(config->tree);
	cJSON *task;

	if (!plan || !configured.services)
		return plan;

	g_autoptr(cJSON) json = cJSON_Duplicate(plan->json, true);
	cJSON_ArrayForEach(task, cJSON_GetObjectItem(json, "tasks")) {
		g_auto(GStrv) ports =
			network_items(network_union(network_read(task), configured).services);
		json_set(task, "services", json_from_texts(text_list(ports)));
	}
	return replace_plan(plan, json, err);
}
