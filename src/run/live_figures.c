#include "run/live_figures.h"

#include "base/file.h"
#include "base/state_file.h"
#include "base/text.h"
#include "run/scheduler_lock.h"

static void job_figures_free(void *data)
{
	struct job_figures *job = data;

	g_free(job->activity);
	g_free(job->reason);
	g_free(job);
}

struct live_figures *live_figures_new(void)
{
	struct live_figures *live = g_new0(struct live_figures, 1);

	live->jobs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, job_figures_free);
	return live;
}

void live_figures_free(struct live_figures *live)
{
	if (!live)
		return;
	g_hash_table_unref(live->jobs);
	g_free(live);
}

struct job_figures *live_figures_add_job(struct live_figures *live, const char *id)
{
	struct job_figures *job = g_new0(struct job_figures, 1);

	g_hash_table_insert(live->jobs, g_strdup(id), job);
	return job;
}

const struct job_figures *live_figures_job(const struct live_figures *live, const char *id)
{
	static const struct job_figures none;

	if (!live)
		return &none;
	const struct job_figures *job = g_hash_table_lookup(live->jobs, id);
	return job ? job : &none;
}

static struct job_figures decode_job(const cJSON *json)
{
	return (struct job_figures){
		.activity = g_strdup(json_string(json, "activity")),
		.reason = g_strdup(json_string(json, "reason")),
		.paused = json_bool(json, "paused", false),
		.context = json_int(json, "context", 0),
		.budget = json_int(json, "budget", 0),
		.spent = json_int(json, "spent", 0),
	};
}

static cJSON *encode_job(const struct job_figures *job)
{
	cJSON *json = json_object("activity", job->activity, "reason", job->reason, NULL);

	if (job->paused)
		json_set_bool(json, "paused", true);
	if (job->budget) {
		json_set_int(json, "context", job->context);
		json_set_int(json, "budget", job->budget);
		json_set_int(json, "spent", job->spent);
	}
	return json;
}

struct live_figures *live_figures_read(const struct workspace *workspace)
{
	g_autofree char *path = workspace_path(workspace, SCHEDULER_LIVE_FILE);
	g_autoptr(cJSON) json = state_file_read_json(path);
	const cJSON *job;

	if (!json)
		return NULL;

	struct live_figures *live = live_figures_new();
	live->workers = json_int(json, "workers", 0);
	live->max_workers = json_int(json, "maxWorkers", 0);
	live->preferred_workers =
		json_int(json, "preferredWorkers", workspace->config->max_workers);
	live->lanes = json_int(json, "lanes", 0);
	live->max_lanes = json_int(json, "maxLanes", 0);
	live->tokens = json_int(json, "tokens", 0);
	live->max_tokens = json_int(json, "maxTokens", 0);
	cJSON_ArrayForEach(job, json_get(json, "jobs"))
		if (job->string)
			*live_figures_add_job(live, job->string) = decode_job(job);
	return live;
}

static char *encode(const struct live_figures *live)
{
	g_autoptr(cJSON) json = cJSON_CreateObject();
	GHashTableIter iter;
	void *id, *job;

	json_set_int(json, "workers", live->workers);
	json_set_int(json, "maxWorkers", live->max_workers);
	json_set_int(json, "preferredWorkers", live->preferred_workers);
	json_set_int(json, "lanes", live->lanes);
	json_set_int(json, "maxLanes", live->max_lanes);
	json_set_int(json, "tokens", live->tokens);
	json_set_int(json, "maxTokens", live->max_tokens);

	cJSON *jobs = cJSON_AddObjectToObject(json, "jobs");
	g_hash_table_iter_init(&iter, live->jobs);
	while (g_hash_table_iter_next(&iter, &id, &job))
		cJSON_AddItemToObject(jobs, id, encode_job(job));
	return json_print(json);
}

void live_figures_write(const struct workspace *workspace, const struct live_figures *live,
			char **written)
{
	g_autofree char *path = workspace_path(workspace, SCHEDULER_LIVE_FILE);
	char *text = encode(live);

	/* The file goes when the lock is given up, even if the same scheduler takes it again. */
	if (!text_is(text, *written) || !file_exists(path))
		file_save(path, span_of(text), FILE_CACHED, NULL);
	text_take(written, text);
}
