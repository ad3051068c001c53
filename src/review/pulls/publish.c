#include "review/pulls/publish.h"

#include "base/mask.h"
#include "base/text.h"
#include "config/secrets.h"
#include "git/branch.h"
#include "review/pulls/description.h"

static const struct landing *unpushed_of(const struct run *run, const struct pull *pull,
					 const char *id)
{
	const struct job *job = run_find(run, id);
	const struct landing *landing = job ? job_unpushed(job) : NULL;

	if (landing && text_is(landing->branch, pull->branch))
		return landing;
	return NULL;
}

const struct landing *pull_last_unpushed(const struct shadow_repo *repo, const struct run *run,
					 const struct pull *pull)
{
	const struct landing *last = NULL;

	for (char **id = pull->tasks; *id; id++) {
		const struct landing *landing = unpushed_of(run, pull, *id);
		if (!landing || landing == last)
			continue;
		if (!last || commit_is_in(repo, last->commit, landing->commit))
			last = landing;
	}
	return last;
}

bool pull_adopt_tip(struct pull_session *session, struct pull *pull, const char *tip, GError **err)
{
	const struct shadow_repo *repo = session->repo;
	autofd int lock = shadow_lock(repo, err);

	if (lock < 0)
		return false;
	g_autofree char *local = branch_tip(repo, pull->branch);
	const struct branch_move move = { pull->branch, local, tip, "as on origin" };
	const bool loses_nothing =
		!local || pull_has_shared(pull, local) || commit_is_in(repo, local, tip);

	pull_add_shared(pull, tip);
	/* Our push has arrived unheard, or the user has made it by hand. */
	if (text_is(tip, pull->pushing) || !pull->pushed) {
		text_take(&pull->pushed, g_strdup(tip));
		g_clear_pointer(&pull->pushing, g_free);
	}
	if (text_is(local, tip) || !loses_nothing)
		return true;
	return branch_check_unused(repo, pull->branch, err) && branch_move(repo, &move, err);
}

enum origin_standing {
	ORIGIN_UNREACHED,
	ORIGIN_HAS_COMMIT,
	ORIGIN_IS_BEHIND, /* or it has no such branch */
	ORIGIN_HAS_MOVED,
};

static enum origin_standing compare(struct pull_session *session, const char *branch,
				    const char *commit, GError **err)
{
	g_auto(OriginBranches) branches = { 0 };

	if (!origin_list(&session->origin, &branches, err))
		return ORIGIN_UNREACHED;
	const char *tip = origin_tip(&branches, branch);
	if (!tip)
		return ORIGIN_IS_BEHIND;
	if (text_is(tip, commit))
		return ORIGIN_HAS_COMMIT;
	if (!origin_fetch(&session->origin, branch, tip, err))
		return ORIGIN_UNREACHED;
	if (commit_is_in(session->repo, commit, tip))
		return ORIGIN_HAS_COMMIT;
	if (commit_is_in(session->repo, tip, commit))
		return ORIGIN_IS_BEHIND;
	return ORIGIN_HAS_MOVED;
}

/* A push that failed may have arrived all the same, so origin is asked what it has. */
static bool push(struct pull_session *session, struct pull *pull, const char *commit, GError **err)
{
	g_autoptr(GError) refusal = NULL;

	if (origin_push(&session->origin, commit, pull->branch, &refusal))
		return true;
	const enum origin_standing standing = compare(session, pull->branch, commit, NULL);
	if (standing == ORIGIN_HAS_COMMIT)
		return true;
	if (standing != ORIGIN_UNREACHED)
		g_clear_pointer(&pull->pushing, g_free);
	if (standing == ORIGIN_HAS_MOVED)
		return fail(err, ERR_CONFLICT, "somebody else has moved origin's %s", pull->branch);
	return fail(err, ERR_FAILED, "%s", refusal->message);
}

/* What was known of the commit before is no longer true. */
static void note_pushed(const struct run *run, struct pull *pull, const char *commit)
{
	for (char **id = pull->tasks; *id; id++)
		if (unpushed_of(run, pull, *id))
			pull_add_shared(pull, unpushed_of(run, pull, *id)->commit);
	text_take(&pull->pushed, g_strdup(commit));
	text_take(&pull->head, g_strdup(commit));
	g_clear_pointer(&pull->pushing, g_free);
	g_clear_pointer(&pull->problem, g_free);
	g_array_set_size(pull->feedback, 0);
	pull->ci = CI_NONE;
	pull->stale_body = pull->number != 0;
}

/* A push to the branch of a request that has ended would reach nobody. */
static bool check_still_open(struct pull_session *session, struct pull *pull, GError **err)
{
	if (!pull->number)
		return true;
	if (!pulls_read_state(session->client, pull, err))
		return false;
	if (pull->state == PULL_OPEN)
		return true;
	return fail(err, ERR_CONFLICT, "%s has been %s", pull->label,
		    pull->state == PULL_MERGED ? "merged" : "closed");
}

/* The last commit from origin's branch that `commit` stands on, or NULL. */
static const char *last_shared_below(const struct pull_session *session, const struct pull *pull,
				     const char *commit)
{
	for (guint left = g_strv_length(pull->shared); left > 0; left--)
		if (commit_is_in(session->repo, pull->shared[left - 1], commit))
			return pull->shared[left - 1];
	return NULL;
}

/* Git would take a push that brings back commits which somebody has removed from the branch. */
static bool check_not_rewound(struct pull_session *session, const struct pull *pull,
			      const char *commit, GError **err)
{
	const char *below = last_shared_below(session, pull, commit);

	if (!below || !pull->number)
		return true;

	const enum origin_standing standing = compare(session, pull->branch, below, err);
	if (standing == ORIGIN_IS_BEHIND)
		return fail(err, ERR_CONFLICT, "somebody has removed commits from origin's %s",
			    pull->branch);
	return standing != ORIGIN_UNREACHED;
}

static bool push_once(struct pull_session *session, struct open_plan *open_plan, struct pull *pull,
		      const char *commit, GError **err)
{
	if (pull->pushing) {
		const enum origin_standing standing = compare(session, pull->branch, commit, err);
		if (standing == ORIGIN_UNREACHED)
			return false;
		if (standing == ORIGIN_HAS_COMMIT)
			return true;
		g_clear_pointer(&pull->pushing, g_free);
	}
	if (!check_still_open(session, pull, err))
		return false;
	/* Its branch may have been deleted after a merge that holds the commit. */
	if (pull->number && text_is(pull->head, commit))
		return true;
	if (!check_not_rewound(session, pull, commit, err))
		return false;
	pull->pushing = g_strdup(commit);
	return pull_record(open_plan, pull, err) && push(session, pull, commit, err);
}

static bool open_request(struct pull_session *session, const struct run *run, struct pull *pull,
			 GError **err)
{
	g_auto(GStrv) secrets = secrets_known(session->repo->workspace->config);
	g_autofree char *title = pull_title(run, pull);
	g_autofree char *masked_title = mask_copy_for_person(text_list(secrets), title);
	g_autofree char *body =
		pull_body(&(struct pull_description){ run, pull, text_list(secrets) });

	return pulls_open(session->client, pull, masked_title, body, err);
}

struct body_update {
	struct body_editor editor;
	struct pull_description about;
	const struct board *board;
};

static char *edit_body(const struct body_editor *editor, const char *body)
{
	const struct body_update *update = (const struct body_update *)editor;

	return pull_body_updated(&update->about, update->board, body);
}

/* The work is pushed by now, so a failure here must not hold up its CI and its reviews. */
static void update_body(struct pull_session *session, const struct run *run, struct pull *pull,
			GString *said)
{
	g_auto(GStrv) secrets = secrets_known(session->repo->workspace->config);
	g_autoptr(Board) board = store_read(session->repo->workspace->store, NULL);
	const struct body_update update = { { edit_body },
					    { run, pull, text_list(secrets) },
					    board };
	g_autoptr(GError) error = NULL;

	if (pulls_edit_body(session->client, pull, &update.editor, &error))
		pull->stale_body = false;
	else
		g_string_append_printf(said,
				       "%s still shows the checks of an earlier commit: %s; "
				       "repeat 'accept' to update it\n",
				       pull->label, error->message);
}

static bool take_steps(struct pull_session *session, struct open_plan *open_plan, struct pull *pull,
		       GString *said, GError **err)
{
	const struct landing *landing = pull_last_unpushed(session->repo, open_plan->run, pull);

	if (!pull_session_check_owns(session, pull, err))
		return false;
	if (landing) {
		if (!push_once(session, open_plan, pull, landing->commit, err))
			return false;
		note_pushed(open_plan->run, pull, landing->commit);
		if (!pull_record(open_plan, pull, err))
			return false;
	}
	if (landing && pull->number)
		g_string_append_printf(said, "pushed %.7s to %s: %s\n", landing->commit,
				       pull->label, pull->url);
	if (pull->stale_body)
		update_body(session, open_plan->run, pull, said);
	if (pull->number || !pull->pushed)
		return true;
	if (!open_request(session, open_plan->run, pull, err))
		return false;
	g_string_append_printf(said, "opened %s, from %s into %s: %s\n", pull->label, pull->branch,
			       pull->base, pull->url);
	return true;
}

bool pull_publish(struct pull_session *session, struct open_plan *open_plan, const char *branch,
		  GString *said, GError **err)
{
	g_autoptr(Pull) pull = pull_copy(run_find_pull(open_plan->run, branch));
	g_autoptr(GError) error = NULL;

	if (take_steps(session, open_plan, pull, said, &error)) {
		g_clear_pointer(&pull->problem, g_free);
		return pull_record(open_plan, pull, err);
	}
	text_take(&pull->problem, g_strdup(error->message));
	pull_record(open_plan, pull, NULL);
	g_propagate_error(err, g_steal_pointer(&error));
	return false;
}
