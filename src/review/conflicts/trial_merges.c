#include "review/conflicts/trial_merges.h"

#include "base/file.h"
#include "base/state_file.h"
#include "base/text.h"
#include "review/merge_results.h"

#define MAX_PATHS 300 /* bytes of one answer */

struct trial_merges {
	const struct shadow_repo *repo;
	char *path;
	GHashTable *saved, *asked; /* answers by their keys */
	bool has_new_answer;
};

static GHashTable *answers_new(void)
{
	return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

struct trial_merges *trial_merges_new(const struct shadow_repo *repo)
{
	struct trial_merges *trials = g_new(struct trial_merges, 1);

	*trials = (struct trial_merges){ .repo = repo,
					 .path = workspace_path(repo->workspace, "conflicts.json"),
					 .saved = answers_new(),
					 .asked = answers_new() };

	/* A file that is missing or damaged only means that the merges are made again. */
	g_autoptr(cJSON) json = state_file_read_json(trials->path);
	const cJSON *answer;
	cJSON_ArrayForEach(answer, json)
		if (answer->string && cJSON_IsString(answer))
			g_hash_table_insert(trials->saved, g_strdup(answer->string),
					    g_strdup(answer->valuestring));
	return trials;
}

static void save(const struct trial_merges *trials)
{
	g_autoptr(cJSON) json = cJSON_CreateObject();
	GHashTableIter iter;

	g_hash_table_iter_init(&iter, trials->asked);
	for (void *key, *answer; g_hash_table_iter_next(&iter, &key, &answer);)
		cJSON_AddStringToObject(json, key, answer);

	state_file_save_json(trials->path, json, FILE_CACHED, NULL);
}

void trial_merges_free(struct trial_merges *trials)
{
	if (trials->has_new_answer)
		save(trials);
	g_hash_table_unref(trials->saved);
	g_hash_table_unref(trials->asked);
	g_free(trials->path);
	g_free(trials);
}

static char *key_of(const char *tree, const GPtrArray *jobs)
{
	g_autoptr(GString) trees = g_string_new(tree);

	for (guint i = 0; i < jobs->len; i++) {
		const struct job *job = jobs->pdata[i];
		g_string_append_printf(trees, " %s %s", job->base, job->tree);
	}
	return g_compute_checksum_for_string(G_CHECKSUM_SHA256, trees->str, -1);
}

/* The paths in which the last job conflicts; "" if it does not, or if an earlier one does. */
static char *conflicts_of_last(const struct shadow_repo *repo, const char *start,
			       const GPtrArray *jobs, GError **err)
{
	g_auto(MergeResult) merge = { 0 };
	const int clean = merge_results(repo, start, jobs, &merge, err);

	if (clean < 0)
		return NULL;
	if (clean == (int)jobs->len - 1)
		return text_cut(merge.conflicts, MAX_PATHS);
	return g_strdup("");
}

bool trial_merge_is_known(const struct trial_merges *trials, const char *tree,
			  const GPtrArray *jobs)
{
	g_autofree char *key = key_of(tree, jobs);

	return g_hash_table_contains(trials->asked, key) ||
	       g_hash_table_contains(trials->saved, key);
}

const char *trial_merge(struct trial_merges *trials, const char *tree, const GPtrArray *jobs,
			GError **err)
{
	g_autofree char *key = key_of(tree, jobs);
	char *answer = g_hash_table_lookup(trials->asked, key);

	if (answer)
		return answer;
	answer = g_strdup(g_hash_table_lookup(trials->saved, key));
	if (!answer) {
		answer = conflicts_of_last(trials->repo, tree, jobs, err);
		trials->has_new_answer = true;
	}
	if (answer)
		g_hash_table_insert(trials->asked, g_steal_pointer(&key), answer);
	return answer;
}
