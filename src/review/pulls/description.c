#include "review/pulls/description.h"

#include "base/mask.h"
#include "base/text.h"
#include "forge/pulls/code_block.h"
#include "plan/whole/known_checks.h"

#define MAX_BODY 60000 /* bytes; GitHub takes 65,536 characters */
#define MAX_BLOCK 8000 /* bytes */

/* The first mark also has the hash of what follows it, and the ids of the tasks described above. */
#define CHECKS_START "<!-- " PACKAGE_NAME ":checks "
#define CHECKS_END "<!-- " PACKAGE_NAME ":end -->"

/* The tasks whose accepted work is in the request. */
static GPtrArray *jobs_of(const struct run *run, const struct pull *pull)
{
	GPtrArray *jobs = g_ptr_array_new();

	for (char **id = pull->tasks; *id; id++) {
		struct job *job = run_find(run, *id);
		if (job && job_pull(job) && text_is(job_pull(job)->branch, pull->branch))
			g_ptr_array_add(jobs, job);
	}
	return jobs;
}

char *pull_title(const struct run *run, const struct pull *pull)
{
	g_autoptr(GPtrArray) jobs = jobs_of(run, pull);
	const char *title = text_or(run->plan->summary, run->id);

	if (jobs->len == 1) {
		const struct job *job = jobs->pdata[0];
		title = job->spec->title;
	}
	return text_clean(title, TEXT_LINE);
}

static void append_block(GString *out, const char *heading, const char *text,
			 const char *const *secrets)
{
	if (text_empty(text))
		return;

	g_autofree char *masked = mask_copy_for_person(secrets, text);
	g_autofree char *redacted = placeholders_redacted(masked);
	g_autofree char *cut = text_cut(g_strchomp(redacted), MAX_BLOCK);

	g_string_append_printf(out, "**%s**\n\n", heading);
	code_block_append(out, cut);
	g_string_append_c(out, '\n');
}

static char *describe_criteria(const struct job *job)
{
	GString *text = g_string_new(NULL);
	const cJSON *criterion;

	cJSON_ArrayForEach(criterion, job->spec->criteria)
		g_string_append_printf(text, "- %s\n", text_or(criterion->valuestring, ""));
	return g_string_free(text, FALSE);
}

static const char *outcome_of(const struct check *check)
{
	if (!check)
		return "not run on this commit";
	if (check_always_fails(check))
		return "FAILED, also without the change";
	return check->passed ? "passed" : "FAILED";
}

/* A check counts only if it ran on the files that landed. Its output stays on this machine. */
static char *list_checks(const struct run *run, const struct job *job)
{
	const struct landing *landing = job->accepted_results->landing;
	g_auto(GStrv) commands = job_check_commands(job);
	GString *text = g_string_new(*commands ? NULL : "It has no checks.");

	for (char **command = commands; *command; command++) {
		const struct check *check =
			landing ? known_check(run, landing->to, *command) : NULL;
		g_string_append_printf(text, "%s: %s\n", outcome_of(check), *command);
	}
	return g_string_free(text, FALSE);
}

/* Others may push to the branch, so the checks must not seem to be about its last commit. */
static char *checks_heading(const struct job *job)
{
	const struct landing *landing = job->accepted_results->landing;

	if (!landing || !landing->commit)
		return g_strdup("Checks that " PACKAGE_NAME " ran");
	return g_strdup_printf("Checks that " PACKAGE_NAME " ran on commit %.12s", landing->commit);
}

static char *describe_checks(const struct pull_description *about, const struct job *job)
{
	g_autofree char *heading = checks_heading(job);
	g_autofree char *checks = list_checks(about->run, job);
	g_autofree char *named = g_strjoin("\n\n", job->spec->title, checks, NULL);
	const bool is_only_task = g_strv_length(about->pull->tasks) == 1;
	GString *out = g_string_new(NULL);

	append_block(out, heading, is_only_task ? checks : named, about->secrets);
	return g_string_free(out, FALSE);
}

static char *describe_task(const struct job *job, const char *const *secrets)
{
	const struct task_spec *spec = job->spec;
	const char *work =
		text_or(spec->prompt, text_or(json_string(spec->json, "notes"), spec->run));
	g_autofree char *task = g_strjoin("\n\n", spec->title, work, NULL);
	g_autofree char *criteria = describe_criteria(job);
	GString *out = g_string_new(NULL);

	append_block(out, "Task", task, secrets);
	append_block(out, "Criteria", criteria, secrets);
	return g_string_free(out, FALSE);
}

static char *hash_of(const char *text)
{
	return g_strdup_printf("%" G_GINT64_MODIFIER "x", text_hash(text, strlen(text)));
}

/*
 * Returns `above`, the tasks that `described` does not name, everybody's checks, and `below`. Each
 * id in `described` has a space on both sides.
 */
static char *compose(const struct pull_description *about, const char *above, const char *described,
		     const char *below)
{
	g_autoptr(GPtrArray) jobs = jobs_of(about->run, about->pull);
	g_autoptr(GString) ids = g_string_new(described);
	g_autoptr(GString) all_checks = g_string_new(NULL);
	GString *body = g_string_new(above);

	for (guint i = 0; i < jobs->len; i++) {
		const struct job *job = jobs->pdata[i];
		g_autofree char *id = g_uri_escape_string(job->id, NULL, FALSE);
		g_autofree char *spaced = g_strconcat(" ", id, " ", NULL);
		const bool is_new = !strstr(ids->str, spaced);
		g_autofree char *task = is_new ? describe_task(job, about->secrets) : g_strdup("");
		g_autofree char *checks = describe_checks(about, job);
		const size_t used = body->len + ids->len + all_checks->len + strlen(below);
		if (used + strlen(task) + strlen(checks) > MAX_BODY) {
			g_string_append_printf(all_checks,
					       "There is no room for %u more tasks.\n\n",
					       jobs->len - i);
			break;
		}
		g_string_append(body, task);
		g_string_append(all_checks, checks);
		if (is_new)
			g_string_append_printf(ids, "%s ", id);
	}

	g_autofree char *hash = hash_of(all_checks->str);
	g_string_append_printf(body, CHECKS_START "%s%s-->\n%s" CHECKS_END "%s", hash, ids->str,
			       all_checks->str, below);
	return g_string_free(body, FALSE);
}

char *pull_body(const struct pull_description *about)
{
	const struct plan *plan = about->run->plan;
	g_autofree char *title = pull_title(about->run, about->pull);
	const char *goal = text_or(plan->goal, text_or(plan->summary, title));
	g_autoptr(GString) lead = g_string_new(NULL);

	/* A dispatched card has no goal but its title, which the request shows already. */
	if (!text_is(goal, title))
		append_block(lead, "Goal", goal, about->secrets);
	return compose(about, lead->str, " ", "\n");
}

static bool has_or_had_id(const struct job *job, const struct board *board, const char *id)
{
	const struct task *card = board ? board_find(board, job->id) : NULL;

	return text_is(job->id, id) || (card && g_strv_contains(text_list(card->former_ids), id));
}

/* Removes the first job that has or had `id` from `jobs`, and returns its id; or else `id`. */
static const char *take_present_id(GPtrArray *jobs, const struct board *board, const char *id)
{
	for (guint i = 0; i < jobs->len; i++) {
		const struct job *job = jobs->pdata[i];
		if (has_or_had_id(job, board, id)) {
			g_ptr_array_remove_index(jobs, i);
			return job->id;
		}
	}
	return id;
}

/*
 * A merge may have renumbered the tasks since the mark was written. One task may then have the
 * former id of another, but the mark and the request both list them in the order of joining.
 */
static char *renumber_described(const struct pull_description *about, const struct board *board,
				const char *described)
{
	g_autoptr(GPtrArray) jobs = jobs_of(about->run, about->pull);
	g_auto(GStrv) ids = text_split(described, " ");
	GString *renumbered = g_string_new(" ");

	for (char **id = ids; *id; id++)
		g_string_append_printf(renumbered, "%s ", take_present_id(jobs, board, *id));
	return g_string_free(renumbered, FALSE);
}

char *pull_body_updated(const struct pull_description *about, const struct board *board,
			const char *body)
{
	g_autoptr(GRegex) regex =
		g_regex_new("^" CHECKS_START "([0-9a-f]+)( [^>\n]*)-->\n(.*?)^" CHECKS_END,
			    G_REGEX_MULTILINE | G_REGEX_DOTALL | G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;
	int start, end;

	if (!g_regex_match(regex, body, 0, &match))
		return g_strdup(body);
	g_match_info_fetch_pos(match, 0, &start, &end);

	g_autofree char *written_hash = g_match_info_fetch(match, 1);
	g_autofree char *written_ids = g_match_info_fetch(match, 2);
	g_autofree char *described = renumber_described(about, board, written_ids);
	g_autofree char *old_checks = g_match_info_fetch(match, 3);
	g_autofree char *present_hash = hash_of(old_checks);
	g_autoptr(GString) above = g_string_new_len(body, start);
	if (!text_is(present_hash, written_hash))
		g_string_append_printf(above, "%s\n", old_checks);
	return compose(about, above->str, described, body + end);
}
