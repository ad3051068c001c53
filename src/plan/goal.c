#include "plan/goal.h"

#include "base/embedded.h"
#include "base/text.h"

/* Chinese has no spaces, so only ASCII letters need a boundary. */
static bool has_word(const char *folded, const char *word)
{
	const size_t len = strlen(word);

	for (const char *at = folded; (at = strstr(at, word)); at++) {
		const bool starts_word = at == folded || !g_ascii_isalnum(at[-1]);
		const bool ends_word = !g_ascii_isalnum(at[len]);
		if (!g_ascii_isalpha(*word) || (starts_word && ends_word))
			return true;
	}
	return false;
}

static bool has_any(const char *folded, const cJSON *words)
{
	const cJSON *word;

	cJSON_ArrayForEach(word, words)
		if (has_word(folded, word->valuestring))
			return true;
	return false;
}

int goal_complexity(const char *goal)
{
	const cJSON *words = embedded_yaml("words.yaml"), *topic;
	/* Folding also turns full-width punctuation into ASCII. */
	g_autofree char *folded = g_strstrip(text_fold(goal));
	const glong length = g_utf8_strlen(folded, -1);
	int score = 0;

	if (length >= 180)
		score += 15;
	if (length >= 500)
		score += 15;
	if (strchr(folded, '\n'))
		score += 8;
	if (g_regex_match_simple("[,:;、]|(^|\\s)\\d+[.)]\\s", folded, 0, 0))
		score += 7;
	if (has_any(folded, json_get(words, "joiners")))
		score += 5;
	cJSON_ArrayForEach(topic, json_get(words, "topics"))
		if (has_any(folded, topic))
			score += 10;
	return MIN(score, 100);
}

bool goal_wants_plan(const struct config *config, const char *message)
{
	return config->mode != MODE_OFF && goal_complexity(message) >= config->min_complexity;
}

bool goal_is_question(const char *goal)
{
	g_autofree char *folded = g_strstrip(text_fold(goal));

	return g_str_has_suffix(folded, "?");
}

static cJSON *role_task(enum task_role role)
{
	const cJSON *entry =
		json_get(json_get(embedded_yaml("words.yaml"), "roles"), task_role_names[role]);

	return json_object("id", task_role_names[role], "role", task_role_names[role], "title",
			   json_string(entry, "title"), "prompt", json_string(entry, "prompt"),
			   NULL);
}

static void add_reviewer(cJSON *plan)
{
	cJSON *reviewer = role_task(AS_REVIEWER);
	const cJSON *task;

	cJSON_ArrayForEach(task, json_get(plan, "tasks")) {
		json_push(reviewer, "dependsOn", cJSON_Duplicate(json_get(task, "id"), true));
		if (text_is(json_string(task, "id"), json_string(reviewer, "id")))
			json_set_string(reviewer, "id", "final-review");
	}
	json_push(plan, "tasks", reviewer);
}

static bool calls_for(const char *folded, enum task_role role)
{
	const cJSON *words = embedded_yaml("words.yaml"), *topic;

	cJSON_ArrayForEach(
		topic,
		json_get(json_get(json_get(words, "roles"), task_role_names[role]), "topics"))
		if (has_any(folded, json_get(json_get(words, "topics"), topic->valuestring)))
			return true;
	return false;
}

cJSON *goal_fixed_plan(const char *goal, const struct config *config, gint64 max_workers)
{
	g_autofree char *folded = text_fold(goal);
	cJSON *plan = json_object("goal", goal, "risk", "low", NULL);
	gint64 room = max_workers;

	if (config->require_review)
		room--;
	if (room > 0) {
		json_push(plan, "tasks", role_task(AS_RESEARCHER));
		room--;
	}
	for (enum task_role role = AS_ARCHITECT; role < AS_REVIEWER && room > 0; role++) {
		if (!calls_for(folded, role))
			continue;
		room--;
		cJSON *task = role_task(role);
		json_push(task, "dependsOn", cJSON_CreateString(task_role_names[AS_RESEARCHER]));
		json_push(plan, "tasks", task);
	}
	if (config->require_review)
		add_reviewer(plan);
	return plan;
}

struct plan *goal_model_plan(const cJSON *raw, const struct config *config, gint64 max_workers,
			     GError **err)
{
	g_autofree char *printed = json_print(raw);
	g_autoptr(GString) causes = g_string_new(NULL);
	bool needs_reviewer = config->require_review;
	int models = 0;

	if (g_utf8_strlen(printed, -1) > config->max_handoff_chars)
		return fail_null(err, ERR_FAILED,
				 "it is longer than %d characters (maxHandoffChars)",
				 (int)config->max_handoff_chars);
	g_autoptr(Plan) plan = plan_new(raw, err);
	if (!plan)
		return NULL;
	for (const struct task_spec *spec = plan->tasks; spec < plan->tasks + plan->count; spec++) {
		if (!spec->run)
			models++;
		if (spec->role == AS_REVIEWER)
			needs_reviewer = false;
		if (spec->writes && !spec->run && !spec->criteria)
			g_string_append_printf(
				causes, "task '%s': a writer needs a criterion in acceptance\n",
				spec->id);
	}
	if (needs_reviewer)
		models++;
	if (models > max_workers)
		g_string_append_printf(causes, "it has %d model tasks%s, and maxWorkers is %d\n",
				       models, needs_reviewer ? " with the reviewer" : "",
				       (int)max_workers);
	if (causes->len)
		return fail_null(err, ERR_FAILED, "%s", g_strchomp(causes->str));

	g_autoptr(cJSON) json = cJSON_Duplicate(plan->json, true);
	json_set(json, "parallelWrites", NULL);
	if (needs_reviewer)
		add_reviewer(json);
	return plan_new(json, err);
}

struct planner_words planner_words_in(const cJSON *block)
{
	const char *question = json_string(block, "question");

	if (cJSON_GetArraySize(json_get(block, "tasks")) > 0)
		return (struct planner_words){ 0 };
	if (!text_empty(question))
		return (struct planner_words){ question, .is_question = true };
	return (struct planner_words){ .text = text_or(json_string(block, "answer"), NULL) };
}
