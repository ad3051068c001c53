#include "ops/cmd/diff.h"

#include "base/text.h"
#include "git/shadow_repo.h"
#include "ops/cmd/plan_results.h"
#include "ops/viewing.h"
#include "plan/result.h"
#include "plan/whole/waiting.h"
#include "review/whole/final_tree.h"
#include "run/decisions.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#define DIFF_KEPT_SECONDS 3600

struct patch_sink {
	struct sink sink;
	GString *text;
	int fd;
};

static bool take_patch(const struct sink *sink, struct span bytes)
{
	const struct patch_sink *to = (const struct patch_sink *)sink;

	if (to->fd >= 0)
		return file_write_all(to->fd, bytes);
	g_string_append_len(to->text, bytes.start, (gssize)bytes.len);
	return true;
}

/* Recent patches stay, because another terminal may be about to open one. */
static void remove_old_patches(const char *folder)
{
	g_auto(GStrv) names = file_list(folder);

	for (char **name = names; *name; name++) {
		g_autofree char *path = g_build_filename(folder, *name, NULL);
		struct stat st;
		if (lstat(path, &st) == 0 && difftime(time(NULL), st.st_mtime) > DIFF_KEPT_SECONDS)
			unlink(path);
	}
}

/* Trees never change, so a diff that was written once stays right, and needs no git again. */
static bool save_patch(const struct workspace *workspace, const char *from, const char *to,
		       struct reply *reply, GError **err)
{
	g_autofree char *path = workspace_path(workspace, "diffs/%.16s-%.16s.patch", from, to);
	g_autofree char *folder = g_path_get_dirname(path);
	g_autofree char *temp = g_strconcat(path, ".XXXXXX", NULL);

	reply->json = json_object("path", path, NULL);
	/* A patch that is used again is touched, so that it counts as recent. */
	if (utimensat(AT_FDCWD, path, NULL, 0) == 0)
		return true;
	g_autoptr(ShadowRepo) repo = shadow_open(workspace, err);
	if (!repo)
		return false;
	remove_old_patches(folder);
	if (!file_make_folder(folder, 0700, NULL))
		return fail_errno(err, "cannot write %s", temp);
	autofd int fd = g_mkstemp_full(temp, O_WRONLY | O_CLOEXEC, 0600);
	const struct patch_sink sink = { { take_patch }, NULL, fd };
	if (fd < 0)
		return fail_errno(err, "cannot write %s", temp);
	if (!shadow_patch(repo, from, to, &sink.sink, err))
		return false;
	if (!file_write_all(fd, span_of("\n")) || rename(temp, path) != 0)
		return fail_errno(err, "cannot write %s", path);
	return true;
}

static bool print_patch(const struct session *session, const struct shadow_repo *repo,
			const char *from, const char *to, struct reply *reply, GError **err)
{
	const struct patch_sink collected = { { take_patch }, reply->text, -1 };

	if (session->output)
		return shadow_patch(repo, from, to, session->output, err);
	if (!shadow_patch(repo, from, to, &collected.sink, err))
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
static bool merge_earlier_round(const struct shadow_repo *repo, const struct job *job,
				struct merge_result *merged, GError **err)
{
	const struct result *earlier = job->results->earlier->result;

	return shadow_merge(repo, earlier->base, job->result->base, earlier->tree, merged, err);
}

static bool has_earlier_tree(const struct job *job)
{
	return job->results->earlier && job->results->earlier->result->tree;
}

static bool is_tree_id(const char *text)
{
	return text && g_regex_match_simple("^[0-9a-f]{40,64}\\z", text, 0, 0);
}

static bool diff_of_trees(const struct session *session, const cJSON *args, struct reply *reply,
			  GError **err)
{
	const char *from = json_string(args, "from"), *to = json_string(args, "to");

	if (!is_tree_id(from) || !is_tree_id(to))
		return fail(err, ERR_USAGE, "from and to must both be ids of trees");
	return save_patch(session->workspace, from, to, reply, err);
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

	g_autoptr(ShadowRepo) repo = shadow_open(session->workspace, err);
	if (!repo || !final_tree_make(&tree, repo, run, writers, err))
		return false;
	if (tree.conflict)
		reply_notice(reply, "%s", tree.conflict);
	if (json_bool(args, "toFile", false))
		return save_patch(session->workspace, tree.from, tree.to, reply, err);
	if (!print_patch(session, repo, tree.from, tree.to, reply, err))
		return false;
	plan_results_note_shown(session, run);
	return true;
}

static bool diff_of_result(const struct session *session, const cJSON *args, struct reply *reply,
			   GError **err)
{
	g_auto(JobRef) ref = { 0 };
	const bool last_round = json_bool(args, "lastRound", false);

	if (!job_ref_open(&ref, session, json_string(args, "id"), err))
		return false;
	if (names_plan_results(&ref))
		return diff_of_plan(session, ref.open_plan->run, args, reply, err);

	const struct job *job = decide_find(ref.open_plan, ref.job, err);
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

	g_autoptr(ShadowRepo) repo = shadow_open(session->workspace, err);
	g_auto(MergeResult) earlier = { 0 };
	if (!repo)
		return false;
	if (last_round && !merge_earlier_round(repo, job, &earlier, err))
		return false;
	const char *from = text_or(earlier.tree, job->result->base);
	if (json_bool(args, "toFile", false))
		return save_patch(session->workspace, from, job->result->tree, reply, err);
	if (!print_patch(session, repo, from, job->result->tree, reply, err))
		return false;
	note_diff(session, ref.open_plan->run, job, args);
	return true;
}

bool diff_run(const struct session *session, const cJSON *args, struct reply *reply, GError **err)
{
	if (json_has(args, "from"))
		return diff_of_trees(session, args, reply, err);
	return diff_of_result(session, args, reply, err);
}
