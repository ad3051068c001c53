#include "plan/spec.h"

#include "base/text.h"

const char *const task_role_names[] = { "researcher", "architect",     "backend",  "frontend",
					"tester",     "documentation", "reviewer", NULL };

void spec_read(struct task_spec *spec, const cJSON *json)
{
	const int role = text_index(json_string(json, "role"), task_role_names);
	const int priority = priority_of(span_of(json_string(json, "priority")));

	*spec = (struct task_spec){
		.json = json,
		.id = json_string(json, "id"),
		.key = text_or(json_string(json, "key"), json_string(json, "id")),
		.title = text_or(json_string(json, "title"), ""),
		.prompt = json_string(json, "prompt"),
		.run = json_string(json, "run"),
		.worker = json_string(json, "worker"),
		.created_at = json_string(json, "createdAt"),
		.waits_for = json_get(json, "waitsFor"),
		.scopes = json_get(json, "writeScopes"),
		.verify = json_get(json, "verify"),
		.criteria = json_get(json, "acceptance"),
		.role = role < 0 ? AS_NONE : (enum task_role)role,
		.priority = priority < 0 ? PRIORITY_P2 : (enum priority)priority,
		.writes = !json_bool(json, "readOnly", true),
		.network = network_of_task(json),
		.budget = json_int(json, "contextBudget", -1),
		.output_reserve = json_int(json, "outputReserveTokens", -1),
		.safety_reserve = json_int(json, "safetyReserveTokens", -1),
		.tries = (int)CLAMP(json_int(json, "tries", 0), 0, PLAN_MAX_TRIES),
		.path = 1,
	};
}

const char *spec_role_name(const struct task_spec *spec)
{
	if (spec->role != AS_NONE)
		return task_role_names[spec->role];
	return spec->run ? "command" : "worker";
}

bool spec_has_network(const struct task_spec *spec)
{
	return network_allows_any(spec->network);
}

bool spec_starts_early(const struct task_spec *spec)
{
	return !spec->writes && (spec->role == AS_REVIEWER || spec->role == AS_TESTER);
}
