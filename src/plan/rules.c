#include "plan/rules.h"

#include "base/embedded.h"
#include "base/text.h"

const cJSON *rules_find(const cJSON *rules, const char *id)
{
	const cJSON *rule;

	cJSON_ArrayForEach(rule, rules)
		if (id && g_ascii_strcasecmp(text_or(json_string(rule, "id"), ""), id) == 0)
			return rule;
	return NULL;
}

static void add_rule(cJSON *out, const cJSON *rule, const cJSON *change, int level)
{
	const char *text = text_or(json_string(change, "text"), json_string(rule, "text"));

	if (text_empty(text) || !json_string(rule, "id"))
		return;
	if (level > 1 && json_bool(change, "removed", false))
		return;
	cJSON *plain = json_object("id", json_string(rule, "id"), NULL);
	json_set_int(plain, "level", level);
	json_set_string(plain, "text", text);
	json_set_bool(plain, "enabled", level == 1 || json_bool(change, "enabled", true));
	json_set_bool(plain, "builtIn", rule != change);
	cJSON_AddItemToArray(out, plain);
}

static gint64 board_level(const cJSON *rule, gint64 default_level)
{
	return CLAMP(json_int(rule, "level", default_level), 2, RULE_LEVELS);
}

cJSON *rules_merge(const cJSON *user, const cJSON *board)
{
	const cJSON *built_in = embedded_yaml("rules.yaml"), *rule;
	cJSON *out = cJSON_CreateArray();

	for (int level = 1; level <= RULE_LEVELS; level++) {
		/* A board arrives with a clone, so it has no say at level 1. */
		const cJSON *own = level == 1 ? user : board;
		cJSON_ArrayForEach(rule, built_in) {
			const cJSON *change = rules_find(own, json_string(rule, "id"));
			const gint64 default_level = json_int(rule, "level", 0);
			const gint64 present =
				default_level == 1 ? 1 : board_level(change, default_level);
			if (present == level)
				add_rule(out, rule, change, level);
		}
		cJSON_ArrayForEach(rule, own)
			if (!rules_find(built_in, json_string(rule, "id")) &&
			    (level == 1 || level == board_level(rule, 2)))
				add_rule(out, rule, rule, level);
	}
	return out;
}

bool rule_applies(const cJSON *rule, const cJSON *task)
{
	const gint64 level = json_int(rule, "level", 0);

	if (!json_bool(rule, "enabled", true))
		return false;
	if (level <= 2)
		return true;

	g_auto(GStrv) named = json_texts(json_get(task, "rules"));
	g_auto(GStrv) levels = json_texts(json_get(task, "kbLevels"));
	return text_index(json_string(rule, "id"), text_list(named)) >= 0 ||
	       (level == 3 && g_strv_contains(text_list(levels), "3"));
}
