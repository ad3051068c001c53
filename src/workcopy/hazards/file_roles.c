#include "workcopy/hazards/file_roles.h"

#include "base/embedded.h"
#include "base/text.h"
#include "plan/scope.h"

#include <pthread.h>

static const char *const role_names[] = { "test", "script", "settings", "mixed", NULL };

static GArray *read_rules(void)
{
	GArray *rules = g_array_new(FALSE, FALSE, sizeof(struct file_rule));
	const cJSON *row, *path;

	cJSON_ArrayForEach(row, json_get(embedded_yaml("checks.yaml"), "files")) {
		const int role = text_index(json_string(row, "role"), role_names);
		g_assert(role >= 0);

		const struct file_rule rule = { (enum file_role)role, cJSON_CreateArray(),
						json_string(row, "part") };
		cJSON_ArrayForEach(path, json_get(row, "paths")) {
			g_autofree char *scope = g_strconcat("**/", path->valuestring, NULL);
			cJSON_AddItemToArray(rule.scopes, cJSON_CreateString(scope));
		}
		g_array_append_val(rules, rule);
	}
	return rules;
}

static GArray *file_rules;

static void load_rules(void)
{
	file_rules = read_rules();
}

const struct file_rule *file_rule_for(const char *path)
{
	static const struct file_rule code = { FILE_IS_CODE };
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, load_rules);
	for (guint i = 0; i < file_rules->len; i++) {
		const struct file_rule *rule = &g_array_index(file_rules, struct file_rule, i);
		if (scope_covers(rule->scopes, path))
			return rule;
	}
	return &code;
}
