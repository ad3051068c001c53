#include "scheduler/brief_inputs.h"

#include "base/mask.h"
#include "base/state_file.h"
#include "base/text.h"
#include "config/secrets.h"
#include "git/left_out.h"
#include "plan/admit.h"
#include "plan/brief/brief.h"
#include "run/check_proposal.h"
#include "run/preparation.h"
#include "run/rule_store.h"
#include "scheduler/planner_inputs.h"
#include "scheduler/review_inputs.h"
#include "worker/project_notes.h"

#define MOST_SECRETS_NAMED 20 /* to a model; the log names them all */
#define MOST_LACKING_NAMED 40

#define FIXED_TOKENS 900 /* prompts, rules and tools */

void initial_messages_clear(struct initial_messages *initial)
{
	g_free(initial->system);
	g_free(initial->brief);
	*initial = (struct initial_messages){ 0 };
}

static char *root_notes(const struct shadow_repo *repo, const char *tree)
{
	g_auto(GStrv) secrets = secrets_known(repo->workspace->config);
	autofd int checkout = file_open_folder(repo->workspace->root);
	const struct notes_source source = { repo, tree, checkout, text_list(secrets) };

	return project_notes_read(&source, ".", PROJECT_NOTES_BYTES);
}

static char *compose(const struct job_snapshot *source, const struct shadow_repo *repo,
		     const char *tree, const cJSON *rules)
{
	const struct job *job = &source->job;
	const struct workspace *workspace = repo->workspace;
	g_autofree char *notes = root_notes(repo, tree);

	if (job->kind == JOB_PLANNER)
		return planner_inputs_brief(workspace, job->spec, notes);
	struct brief_input input = {
		.spec = job->spec,
		.project_checks = job->project_checks,
		.board_rules = rules,
		.project_notes = notes,
		.dependencies = source->dependencies,
		.compaction = (size_t)workspace->config->compaction_chars,
	};
	g_auto(GStrv) likely_checks = NULL;
	if (job->spec->writes && !job_has_checks(job))
		likely_checks = check_proposal_of_tests(workspace->root);
	input.likely_checks = text_list(likely_checks);
	if (source->plan) {
		input.goal = text_or(source->plan->goal, source->plan->summary);
		input.board_rules = json_get(source->plan->json, "boardRules");
	}
	const struct review_brief review = { .judge = job,
					     .judged = source->judged,
					     .planner = source->planner,
					     .diff = source->diff,
					     .files = source->files,
					     .budget = source->budget };
	if (source->judged)
		input.review = &review;
	if (job->budget)
		input.earlier = job_report(job);
	return brief_text(&input);
}

static const char *prompt_name(const struct job *job)
{
	if (job->kind != JOB_TASK)
		return job_kind_names[job->kind];
	return job->spec->writes ? "worker" : "reader";
}

static void append_lacking_paths(GString *out, char **paths)
{
	const guint count = g_strv_length(paths);

	if (count == 0)
		return;
	g_string_append(out, "\nThe project has these paths, which git ignores. Until a person "
			     "approves them your copy lacks them, so builds and tests may fail "
			     "here. Approved tasks will have them: ");
	for (guint i = 0; i < MIN(count, MOST_LACKING_NAMED); i++) {
		g_autofree char *path = text_clean(paths[i], TEXT_LINE);
		g_string_append_printf(out, "%s%s", i > 0 ? ", " : "", path);
	}
	if (count > MOST_LACKING_NAMED)
		g_string_append_printf(out, " and %u more", count - MOST_LACKING_NAMED);
	g_string_append_c(out, '\n');
}

/* A reader that is not told would conclude that the project's dependencies are not installed. */
static void append_what_a_reader_lacks(GString *out, const struct job_snapshot *source,
				       const struct workspace *workspace)
{
	g_auto(CopySetup) lacking = preparation_awaiting_approval(workspace);
	/* A task can have the configured paths and the command without a person's approval. */
	const bool is_task = source->job.kind == JOB_TASK;

	append_lacking_paths(out, lacking.warm);
	if (!is_task || !source->copy_ignored)
		append_lacking_paths(out, lacking.copy_ignored);
	if (!is_task && lacking.command)
		g_string_append(out, "\nA setup command, such as an install, runs in the copies "
				     "of approved tasks. It has not run in yours.\n");
}

/* A plan's writers share one, and so do its readers, so that a server's prompt cache hits. */
static char *system_prompt(const struct job_snapshot *source, const struct shadow_repo *repo,
			   const char *tree, const cJSON *rules)
{
	g_autofree char *prompt = brief_system(prompt_name(&source->job), rules);
	g_autofree char *left_out =
		leftout_names(repo, tree, source->copy_ignored, MOST_SECRETS_NAMED);
	GString *out = g_string_new(prompt);

	if (left_out)
		g_string_append_printf(
			out,
			"\nThe project has these files, but they look like secrets and are "
			"left out of your copy. Do not look for them or create them: %s\n",
			left_out);
	if (!source->job.spec->writes)
		append_what_a_reader_lacks(out, source, repo->workspace);
	return g_string_free(out, FALSE);
}

bool brief_initial_messages(struct job_snapshot *source, const struct shadow_repo *repo,
			    const char *tree, const char *conversation_path,
			    struct initial_messages *initial, GError **err)
{
	g_autofree char *path = g_strconcat(conversation_path, ".opening", NULL);
	g_autoptr(cJSON) kept = state_file_read_json(path);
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
	if (!review_inputs_find_change(source, repo, tree, err))
		return false;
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

	return file_exists(path) || state_file_save_json(path, both, FILE_CACHED, err);
}

gint64 brief_estimate(const struct config *config, const struct job *job)
{
	const bool has_dependencies = job->spec->deps && job->spec->deps->len;

	return FIXED_TOKENS + tokens_estimate(text_or(job->spec->prompt, "")) +
	       (has_dependencies ? config->compaction_chars / 4 : 0);
}
