#include "ops/cmd/diff.h"

#include "base/text.h"
#include "git/shadow_repo.h"
#include "ops/cmd/plan_results.h"
#include "ops/viewing.h"
#include "plan/result.h"
#include "plan/whole/waiting.h"
#include "review/whole/final_tree.h"
#include "run/decisions.h"
#include "run/diffs/kept.h"

struct text_sink {
	struct sink sink;
	GString *text;
};

static bool append_to_text(const struct sink *sink, struct span bytes)
{
	g_string_append_len(((const struct text_sink *)sink)->text, bytes.start, (gssize)bytes.len);
	return true;
}

static bool reply_with_path(const struct kept_diff *diff, struct reply *reply, GError **err)
{
	g_autofree char *path = kept_diff_make(diff, err);

	if (!path)
		return false;
	reply->json = json_object("path", path, NULL);
	return true;
}

static bool print_patch(const struct session *session, const struct kept_diff *diff,
			struct reply *reply, GError **err)
{
	const struct text_sink collected = { { append_to_text }, reply->text };

	if (session->output)
		return kept_diff_print(diff, session->output, err);
	if (!kept_diff_print(diff, &collected.sink, err))
		return false;
	/* A NUL would end the text, and so hide the rest of the diff. */
	g_autofree char *whole = g_utf8_make_valid(reply->text->str, (gssize)reply->text->len);
	g_string_assign(reply->text, whole);
	return true;
}

/* The last round's diff counts as showing the result only if the round before was shown too. */
static void note_diff(const struct session *session, const struct run *run, const struct job *job,
		      const cJSON *args)
{
	const struct viewing viewing = viewing_of(session, run, job->id);
	g_autofree char *seen = shown_rev(&viewing);
	g_autofree char *earlier = result_rev(run, job, job->results->earlier);
	g_autofree char *rev = result_rev(run, job, job->results);

	if (!json_bool(args, "lastRound", false) || !seen || text_is(seen, earlier))
		viewing_note(session, run, job->id, rev);
}

/* The earlier round is merged onto the present base, so that only the worker's changes show. */
static bool merge_earlier_round(const struct workspace *workspace, const struct job *job,
				struct merge_result *merged, GError **err)
{
	const struct result *earlier = job->results->earlier->result;
	g_autoptr(ShadowRepo) repo = shadow_open(workspace, err);

	return repo &&
	       shadow_merge(repo, earlier->base, job->result->base, earlier->tree, merged, err);
}

static bool has_earlier_tree(const struct job *job)
{
	return job->results->earlier && job->results->earlier->result->tree;
}

static bool is_tree_id(const char *text)
{
	return text && g_regex_match_simple("^[0-9a-f]{40,64}\\z", text, 0, 0);
}

static bool diff_of_trees(const struct session *session, const struct run *run, const cJSON *args,
			  struct reply *reply, GError **err)
{
	const char *from = json_string(args, "from"), *to = json_string(args, "to");

	if (!is_tree_id(from) || !is_tree_id(to))
		return fail(err, ERR_USAGE, "from and to must both be ids of trees");
	return reply_with_path(&(struct kept_diff){ session->workspace, run->name, from, to },
			       reply, err);
}

static bool diff_of_plan(const struct session *session, const struct run *run, const cJSON *args,
			 struct reply *reply, GError **err)
{
	g_autoptr(GPtrArray) results = whole_results(run);
	g_autoptr(GPtrArray) writers = whole_writers(results);
	g_auto(FinalTree) tree = { 0 };

	if (json_bool(args, "lastRound", false))
		return fail(err, ERR_USAGE, "a plan has no rounds; name one of its tasks");
	if (!writers->len) {
		reply_notice(reply, "no waiting result of %s changes files", run->id);
		return true;
	}

	g_autoptr(GError) refusal = NULL;
	for (guint i = 0; i < writers->len && !refusal; i++)
		if (!gate_allows_cards(run, writers->pdata[i], &refusal))
			reply_notice(reply, "%s", refusal->message);

	g_autoptr(ShadowRepo) repo = shadow_open(session->workspace, err);
	if (!repo || !final_tree_make(&tree, repo, run, writers, err))
		return false;
	if (tree.conflict)
		reply_notice(reply, "%s", tree.conflict);

	const struct kept_diff diff = { session->workspace, run->name, tree.from, tree.to };
	if (json_bool(args, "toFile", false))
		return reply_with_path(&diff, reply, err);
	if (!print_patch(session, &diff, reply, err))
		return false;
	plan_results_note_shown(session, run);
	return true;
}

bool diff_run(const struct session *session, const cJSON *args, struct reply *reply, GError **err)
{
	g_auto(JobRef) ref = { 0 };
	const bool last_round = json_bool(args, "lastRound", false);

	if (!job_ref_open_to_show(&ref, session, json_string(args, "id"), err))
		return false;
	if (json_has(args, "from"))
		return diff_of_trees(session, ref.open_plan->run, args, reply, err);
	if (names_plan_results(&ref))
		return diff_of_plan(session, ref.open_plan->run, args, reply, err);

	const struct job *job = plan_results_find_job(&ref, err);
	if (!job)
		return false;
	if (!job->results || !job_result_tree(job)) {
		if (job->spec->writes)
			reply_notice(reply, "%s has no saved work yet", job->id);
		else
			reply_notice(reply, "%s is read-only, so it changes nothing", job->id);
		return true;
	}
	if (last_round && !has_earlier_tree(job))
		return fail(err, ERR_FAILED, "%s has had only one round", job->id);

	g_auto(MergeResult) earlier = { 0 };
	if (last_round && !merge_earlier_round(session->workspace, job, &earlier, err))
		return false;

	const struct kept_diff diff = { session->workspace, ref.open_plan->run->name,
					text_or(earlier.tree, job->result->base),
					job->result->tree };
	if (json_bool(args, "toFile", false))
		return reply_with_path(&diff, reply, err);
	if (!print_patch(session, &diff, reply, err))
		return false;
	note_diff(session, ref.open_plan->run, job, args);
	return true;
}
