#include "plan/pull/pull.h"

#include "base/text.h"

static const char *const state_names[] = { "unopened", "open", "closed", "merged", NULL };
static const char *const ci_names[] = { "none", "passed", "running", "halted", "failed", NULL };
static const char *const review_names[] = { "none", "commented", "approved", "changes requested",
					    NULL };

static void feedback_clear(void *data)
{
	const struct feedback *feedback = data;

	g_free(feedback->key);
	g_free(feedback->task);
	g_free(feedback->text);
}

struct pull *pull_new(void)
{
	struct pull *pull = g_new0(struct pull, 1);

	pull->tasks = g_new0(char *, 1);
	pull->shared = g_new0(char *, 1);
	pull->feedback = g_array_new(FALSE, FALSE, sizeof(struct feedback));
	g_array_set_clear_func(pull->feedback, feedback_clear);
	return pull;
}

struct pull *pull_copy(const struct pull *pull)
{
	g_autoptr(cJSON) json = pull_json(pull);

	return pull_of_json(json);
}

void pull_free(struct pull *pull)
{
	if (!pull)
		return;
	g_free(pull->repository);
	g_free(pull->fork);
	g_free(pull->branch);
	g_free(pull->base);
	g_strfreev(pull->tasks);
	g_free(pull->pushed);
	g_free(pull->pushing);
	g_strfreev(pull->shared);
	g_free(pull->label);
	g_free(pull->url);
	g_free(pull->head);
	g_free(pull->merged_as);
	g_array_unref(pull->feedback);
	g_free(pull->problem);
	g_free(pull);
}

bool pull_equal(const struct pull *a, const struct pull *b)
{
	g_autoptr(cJSON) stored_a = pull_json(a);
	g_autoptr(cJSON) stored_b = pull_json(b);

	return cJSON_Compare(stored_a, stored_b, true);
}

bool pull_has_shared(const struct pull *pull, const char *commit)
{
	return commit && g_strv_contains(text_list(pull->shared), commit);
}

static void add_once(char ***list, const char *text)
{
	const guint length = g_strv_length(*list);

	if (g_strv_contains(text_list(*list), text))
		return;
	*list = g_renew(char *, *list, length + 2);
	(*list)[length] = g_strdup(text);
	(*list)[length + 1] = NULL;
}

void pull_add_shared(struct pull *pull, const char *commit)
{
	add_once(&pull->shared, commit);
}

void pull_add_task(struct pull *pull, const char *id)
{
	add_once(&pull->tasks, id);
}

void pull_add_feedback(struct pull *pull, const char *key, const char *task, const char *text)
{
	const struct feedback feedback = { g_strdup(key), g_strdup(task), g_strdup(text) };

	g_array_append_val(pull->feedback, feedback);
}

cJSON *pull_public_json(const struct pull *pull)
{
	cJSON *json = json_object("state", state_names[pull->state], "url", pull->url, "branch",
				  pull->branch, "base", pull->base, "head", pull->head, "ci",
				  ci_names[pull->ci], "review", review_names[pull->review],
				  "problem", pull->problem, NULL);

	if (pull->number)
		json_set_int(json, "number", pull->number);
	json_set_bool(json, "conflicts", pull->conflicts);
	return json;
}

cJSON *pull_json(const struct pull *pull)
{
	cJSON *json = pull_public_json(pull);

	json_set_string(json, "repository", pull->repository);
	json_set_string(json, "fork", pull->fork);
	json_set(json, "tasks", json_from_texts(text_list(pull->tasks)));
	json_set_string(json, "pushed", pull->pushed);
	json_set_string(json, "pushing", pull->pushing);
	json_set(json, "shared", json_from_texts(text_list(pull->shared)));
	json_set_string(json, "label", pull->label);
	json_set_string(json, "mergedAs", pull->merged_as);
	json_set_bool(json, "staleBody", pull->stale_body);
	for (guint i = 0; i < pull->feedback->len; i++) {
		const struct feedback *item = pull_feedback_at(pull, i);
		json_push(json, "feedback",
			  json_object("key", item->key, "task", item->task, "text", item->text,
				      NULL));
	}
	return json;
}

/* A name that is not known counts as the first. */
static int read_choice(const cJSON *json, const char *member, const char *const *names)
{
	const int place = text_index(text_or(json_string(json, member), ""), names);

	return MAX(place, 0);
}

static char *read_required(const cJSON *json, const char *member)
{
	return g_strdup(text_or(json_string(json, member), ""));
}

struct pull *pull_of_json(const cJSON *json)
{
	struct pull *pull = pull_new();
	const cJSON *item;

	pull->repository = read_required(json, "repository");
	pull->fork = g_strdup(json_string(json, "fork"));
	pull->branch = read_required(json, "branch");
	pull->base = read_required(json, "base");
	cJSON_ArrayForEach(item, json_get(json, "tasks"))
		pull_add_task(pull, text_or(item->valuestring, ""));
	cJSON_ArrayForEach(item, json_get(json, "shared"))
		pull_add_shared(pull, text_or(item->valuestring, ""));
	pull->pushing = g_strdup(json_string(json, "pushing"));
	pull->pushed = g_strdup(json_string(json, "pushed"));
	pull->state = (enum pull_state)read_choice(json, "state", state_names);
	pull->number = json_int(json, "number", 0);
	if (pull->number)
		pull->label = read_required(json, "label");
	pull->url = g_strdup(json_string(json, "url"));
	pull->head = g_strdup(json_string(json, "head"));
	pull->merged_as = g_strdup(json_string(json, "mergedAs"));
	pull->ci = (enum ci_state)read_choice(json, "ci", ci_names);
	pull->review = (enum pull_review)read_choice(json, "review", review_names);
	pull->conflicts = json_bool(json, "conflicts", false);
	pull->stale_body = json_bool(json, "staleBody", false);
	pull->problem = g_strdup(json_string(json, "problem"));
	cJSON_ArrayForEach(item, json_get(json, "feedback"))
		pull_add_feedback(pull, text_or(json_string(item, "key"), ""),
				  json_string(item, "task"),
				  text_or(json_string(item, "text"), ""));
	return pull;
}

char *pull_describe(const struct pull *pull)
{
	GString *text = g_string_new(pull->label);

	if (pull->state != PULL_OPEN) {
		g_string_append_printf(text, " %s", state_names[pull->state]);
		return g_string_free(text, FALSE);
	}
	if (pull->ci == CI_NONE)
		g_string_append(text, " no CI yet");
	else
		g_string_append_printf(text, " CI %s", ci_names[pull->ci]);
	if (pull->review != PULL_UNREVIEWED)
		g_string_append_printf(text, ", %s", review_names[pull->review]);
	if (pull->conflicts)
		g_string_append_printf(text, ", conflicts with %s", pull->base);
	return g_string_free(text, FALSE);
}
