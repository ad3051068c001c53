#include "scheduler/brief_inputs.h"

#include "base/mask.h"
#include "base/text.h"
#include "config/secrets.h"
#include "git/left_out.h"
#include "plan/admit.h"
#include "plan/brief/brief.h"
#include "run/rule_store.h"

#define MOST_SECRETS_NAMED 20 /* to a model; the log names them all */

#define FIXED_TOKENS 900 /* prompts, rules and tools */
#define MAX_PROJECT_NOTES 8000
#define MAX_CHANGES 12000

static void add_pending(struct job_snapshot *source, const struct job *job)
{
	if (job->state == STATE_REVIEW && job->tree)
		g_array_append_vals(source->pending, job, 1);
}

struct job_snapshot *job_snapshot_new(const struct run *run, const struct job *job)
{
	struct job_snapshot *source = g_new(struct job_snapshot, 1);
	const struct job *subject = run_find(run, json_string(job->spec->json, "subject"));

	*source = (struct job_snapshot){ *job, run->plan,
					 g_array_new(FALSE, FALSE, sizeof(struct job)),
					 g_array_new(FALSE, FALSE, sizeof(struct job)) };
	for (guint i = 0; job->spec->deps && !job->spec->run && i < job->spec->deps->len; i++) {
		const struct job *other = run_job(run, plan_index(job->spec->deps, i));
		if (other->state == STATE_PASSED || other->state == STATE_REVIEW)
			g_array_append_vals(source->dependencies, other, 1);
	}
	if (subject) {
		g_array_append_vals(source->dependencies, subject, 1);
		add_pending(source, subject);
	} else if (spec_starts_early(job->spec) && run->counts[STATE_REVIEW]) {
		g_autoptr(GPtrArray) ancestors = run_ancestors(run, job);
		for (guint i = 0; i < ancestors->len; i++)
			add_pending(source, ancestors->pdata[i]);
	}
	return source;
}

void job_snapshot_free(struct job_snapshot *source)
{
	if (!source)
		return;
	g_array_unref(source->dependencies);
	g_array_unref(source->pending);
	g_free(source);
}

char *brief_tree(const struct job_snapshot *source, const struct shadow_repo *repo,
		 const char *snapshot, GError **err)
{
	g_autofree char *tree = g_strdup(snapshot);

	for (guint i = 0; i < source->pending->len; i++) {
		const struct job *job = &g_array_index(source->pending, struct job, i);
		g_auto(MergeResult) merge = { 0 };
		if (!shadow_merge(repo, job->base, tree, job->tree, &merge, err))
			return NULL;
		if (merge.conflicts)
			return fail_null(err, ERR_CONFLICT,
					 "the work of %s conflicts in %s; reject %s so that its "
					 "worker merges",
					 job->id, merge.conflicts, job->id);
		text_take(&tree, g_steal_pointer(&merge.tree));
	}
	return g_steal_pointer(&tree);
}

void initial_messages_clear(struct initial_messages *initial)
{
	g_free(initial->system);
	g_free(initial->brief);
	*initial = (struct initial_messages){ 0 };
}

/* An advisor or a reviewer sees the diffs of its dependencies, whether they wait or have landed. */
static char *changes_for(const struct job_snapshot *source, const struct shadow_repo *repo)
{
	g_autoptr(GString) all = g_string_new(NULL);
	const bool reviews =
		source->job.kind == JOB_ADVISOR || source->job.spec->role == AS_REVIEWER;

	for (guint i = 0; reviews && i < source->dependencies->len && all->len < MAX_CHANGES; i++) {
		const struct job *job = &g_array_index(source->dependencies, struct job, i);
		if (!job_result_tree(job) || job->by_hand)
			continue;
		g_autofree char *patch = shadow_patch_text(
			repo, job->result->base, job->result->tree, MAX_CHANGES - all->len, NULL);
		g_string_append(all, text_or(patch, ""));
	}
	return text_steal(&all);
}

static char *planner_brief(const struct workspace *workspace, const struct task_spec *spec,
			   const char *notes)
{
	g_autoptr(Board) board = store_read(workspace->store, NULL);
	g_autoptr(cJSON) rules = rule_store_of_board(board);
	GString *out = g_string_new(NULL);
	const cJSON *rule;

	if (notes)
		g_string_append_printf(out, "## PROJECT NOTES (AGENTS.md)\n%s\n\n", notes);
	g_string_append_printf(
		out, "## GOAL\n%s\n\n## LIMITS\n- At most %d tasks that need a model%s.\n",
		spec->prompt,
		(int)json_int(spec->json, "maxWorkers", config_worker_cap(workspace->config)),
		workspace->config->require_review
			? ", of which the last is a reviewer that depends on the others"
			: "");
	cJSON_ArrayForEach(rule, rules) {
		g_autofree char *text = text_cut(json_string(rule, "text"), 200);
		const gint64 level = json_int(rule, "level", 0);
		const char *id = json_string(rule, "id");
		if (level <= 1 || !json_bool(rule, "enabled", true))
			continue;
		if (level == 2)
			g_string_append_printf(out, "- Every task is told (%s): %s\n", id, text);
		else
			g_string_append_printf(out, "- A task may select rule %s: %s\n", id, text);
	}
	return g_string_free(out, FALSE);
}

static char *compose(const struct job_snapshot *source, const struct shadow_repo *repo,
		     const char *tree, const cJSON *rules)
{
	const struct job *job = &source->job;
	const struct workspace *workspace = repo->workspace;
	g_autofree char *path = g_build_filename(workspace->root, "AGENTS.md", NULL);
	g_autofree char *notes = NULL;

	if (file_exists(path))
		notes = shadow_read(repo, tree, "AGENTS.md", MAX_PROJECT_NOTES);
	g_autofree char *changes = changes_for(source, repo);

	if (job->kind == JOB_PLANNER)
		return planner_brief(workspace, job->spec, notes);
	struct brief_input input = {
		.spec = job->spec,
		.project_checks = job->project_checks,
		.user_rules = rules,
		.board_rules = rules,
		.project_notes = notes,
		.dependencies = source->dependencies,
		.changes = changes,
		.compaction = (size_t)workspace->config->compaction_chars,
	};
	if (source->plan) {
		input.goal = text_or(source->plan->goal, source->plan->summary);
		input.board_rules = json_get(source->plan->json, "boardRules");
	}
	if (job->budget)
		input.earlier = job_report(job);
	return brief_text(&input);
}

/* It is the same for all tasks of a plan, so that a server's prompt cache hits. */
static char *system_prompt(const struct job_snapshot *source, const struct shadow_repo *repo,
			   const char *tree, const cJSON *rules)
{
	const enum job_kind kind = source->job.kind;
	g_autofree char *prompt =
		brief_system(kind == JOB_TASK ? "worker" : job_kind_names[kind], rules);
	g_autofree char *left_out =
		leftout_names(repo, tree, source->copy_ignored, MOST_SECRETS_NAMED);

	if (!left_out)
		return g_steal_pointer(&prompt);
	return g_strdup_printf(
		"%s\nThe project has these files, but they look like secrets and are "
		"left out of your copy. Do not look for them or create them: %s\n",
		prompt, left_out);
}

bool brief_initial_messages(const struct job_snapshot *source, const struct shadow_repo *repo,
			    const char *tree, const char *conversation_path,
			    struct initial_messages *initial, GError **err)
{
	g_autofree char *path = g_strconcat(conversation_path, ".opening", NULL);
	g_autoptr(GBytes) text = file_read(path, G_MAXINT, NULL);
	g_autoptr(cJSON) kept = text ? json_parse(span_of_bytes(text), NULL) : NULL;
	const enum job_kind kind = source->job.kind;

	if (kept) {
		*initial = (struct initial_messages){ g_strdup(json_string(kept, "system")),
						      g_strdup(json_string(kept, "brief")) };
		return true;
	}
	g_autoptr(cJSON) rules = rule_store_read(NULL, err);
	if (!rules)
		return false;
	*initial = (struct initial_messages){ .system = system_prompt(source, repo, tree, rules) };
	/* A chat or a subagent starts with a message in place of a brief. */
	if (kind == JOB_CHAT || kind == JOB_SUBAGENT)
		return true;
	g_auto(GStrv) secrets = secrets_known(repo->workspace->config);
	g_autofree char *brief = compose(source, repo, tree, rules);
	initial->brief = mask_copy_for_model(text_list(secrets), brief);
	return true;
}

bool brief_keep_messages(const struct initial_messages *initial, const char *conversation_path,
			 GError **err)
{
	g_autofree char *path = g_strconcat(conversation_path, ".opening", NULL);
	g_autoptr(cJSON) both =
		json_object("system", initial->system, "brief", initial->brief, NULL);
	g_autofree char *text = json_print(both);

	return file_exists(path) || file_save(path, span_of(text), FILE_CACHED, err);
}

gint64 brief_estimate(const struct config *config, const struct job *job)
{
	const bool has_dependencies = job->spec->deps && job->spec->deps->len;

	return FIXED_TOKENS + tokens_estimate(text_or(job->spec->prompt, "")) +
	       (has_dependencies ? config->compaction_chars / 4 : 0);
}
