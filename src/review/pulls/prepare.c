#include "review/pulls/prepare.h"

#include "base/text.h"
#include "git/branch.h"
#include "git/state.h"
#include "review/pulls/publish.h"

#define MAX_NAMED_COMMITS 3
#define MAX_SUBJECT 50 /* bytes */

struct preparation {
	struct pull_session *session;
	const struct run *run;
	const struct pull_order *order;
	struct origin_branches origin;
	struct origin_branches bases; /* origin's again, unless that is a fork */
};

void pull_target_clear(struct pull_target *target)
{
	pull_free(target->pull);
	g_free(target->start);
	g_free(target->unpushed);
	*target = (struct pull_target){ 0 };
}

static const char *without_prefix(const char *text, const char *prefix)
{
	return g_str_has_prefix(text, prefix) ? text + strlen(prefix) : text;
}

/* The branch of origin that a name such as "main" or "origin/main" stands for, or NULL. */
static char *counterpart(const struct preparation *p, const char *name)
{
	if (!name)
		return NULL;

	g_autofree char *prefix = g_strconcat(p->session->upstream.remote, "/", NULL);
	const char *plain = without_prefix(without_prefix(name, "refs/remotes/"), prefix);
	if (origin_tip(&p->bases, plain))
		return g_strdup(plain);
	g_autofree char *upstream = origin_upstream(&p->session->upstream, name);
	if (origin_tip(&p->bases, upstream))
		return g_steal_pointer(&upstream);
	return NULL;
}

/* The base that a person named, else the branch on which the plan was approved, else origin's own.
 */
static char *choose_base(const struct preparation *p, GError **err)
{
	const char *wished = p->order->wish->base;
	const char *name =
		text_or(wished, text_or(p->run->plan->base.ref, p->run->approval->branch));
	char *base = counterpart(p, name);

	if (base)
		return base;
	if (wished)
		return fail_null(err, ERR_USAGE,
				 "a pull request goes into a branch of %s, which has no '%s'",
				 p->session->upstream.remote, wished);
	if (!origin_tip(&p->bases, p->bases.main))
		return fail_null(err, ERR_FAILED,
				 "%s has no default branch; push one, or name another with --base",
				 p->session->upstream.remote);
	return g_strdup(p->bases.main);
}

static bool is_taken(const struct preparation *p, const char *branch)
{
	g_autofree char *local = branch_tip(p->session->repo, branch);
	const struct pull *known = run_find_pull(p->run, branch);

	return local || origin_tip(&p->origin, branch) || (known && known->pushed);
}

/* Two people's boards both have a T-1, so a usual name that is taken gets a number. */
static char *free_name(const struct preparation *p)
{
	const struct job *job = run_find(p->run, p->order->task);
	g_autofree char *usual = job ? target_branch_name(job->id, job->spec->title)
				     : target_branch_name(p->run->id, p->run->plan->summary);
	char *name = g_strdup(usual);

	for (int number = 2; is_taken(p, name); number++)
		text_take(&name, g_strdup_printf("%s-%d", usual, number));
	return name;
}

static bool check_new_name(const struct preparation *p, const char *branch, GError **err)
{
	if (!branch_check_name(p->session->repo, branch, err))
		return false;
	if (origin_tip(&p->origin, branch))
		return fail(err, ERR_CONFLICT,
			    "origin has a branch %s already; name another with --branch", branch);
	return true;
}

/* The commits of `local` that `known` lacks, in words, or NULL if there are none. */
static char *describe_unpushed(const struct shadow_repo *repo, const char *local, const char *known)
{
	g_auto(GStrv) subjects = origin_subjects_ahead(repo, local, known);
	const guint count = g_strv_length(subjects);

	if (!count)
		return NULL;

	GString *text = g_string_new("your unpushed commit (");
	if (count > 1)
		g_string_printf(text, "your %u unpushed commits (", count);
	for (guint i = 0; i < MIN(count, MAX_NAMED_COMMITS); i++) {
		g_autofree char *clean = text_clean(subjects[i], TEXT_LINE);
		g_autofree char *subject = text_cut(clean, MAX_SUBJECT);
		g_string_append_printf(text, "%s\"%s\"", i ? ", " : "", subject);
	}
	if (count > MAX_NAMED_COMMITS)
		g_string_append_printf(text, " and %u more", count - MAX_NAMED_COMMITS);
	g_string_append_c(text, ')');
	return g_string_free(text, FALSE);
}

/* For a branch whose tip, which is the target's start, is not in `known`. */
static bool allow_unpushed(struct pull_target *target, const struct preparation *p,
			   const char *known, GError **err)
{
	target->unpushed = describe_unpushed(p->session->repo, target->start, known);
	if (p->order->wish->with_unpushed)
		return true;
	return fail(err, ERR_WAITING, "the branch %s has %s, which " WITH_UNPUSHED " pushes too",
		    target->pull->branch, text_or(target->unpushed, "commits that origin lacks"));
}

/* The local commit on which the work was done, or NULL. */
static char *local_start(const struct preparation *p)
{
	const struct shadow_repo *repo = p->session->repo;
	const struct approval_terms *terms = p->run->approval;
	const char *branch = text_or(p->order->stands_on, terms->branch);
	char *tip = NULL;

	if (!p->order->stands_on && p->run->plan->base.commit)
		return g_strdup(p->run->plan->base.commit);
	if (branch)
		tip = branch_tip(repo, branch);
	if (tip)
		return tip;
	return checkout_commit_id(repo->top);
}

static bool find_new_start(struct pull_target *target, const struct preparation *p, GError **err)
{
	const struct shadow_repo *repo = p->session->repo;
	const struct pull *pull = target->pull;
	const char *base_tip = origin_tip(&p->bases, pull->base);

	if (!origin_fetch(&p->session->upstream, pull->base, base_tip, err))
		return false;
	target->start = branch_tip(repo, pull->branch);
	if (target->start && !commit_is_in(repo, target->start, base_tip))
		return allow_unpushed(target, p, base_tip, err);
	if (target->start)
		return true;

	g_autofree char *local = local_start(p);
	if (local)
		target->unpushed = describe_unpushed(repo, local, base_tip);
	if (target->unpushed && p->order->wish->with_unpushed)
		target->start = g_steal_pointer(&local);
	else
		target->start = g_strdup(base_tip);
	return true;
}

/* `branch` is NULL for the usual name. */
static bool begin_request(struct pull_target *target, const struct preparation *p,
			  const char *branch, GError **err)
{
	if (branch && !check_new_name(p, branch, err))
		return false;
	pull_free(target->pull);

	struct pull *pull = target->pull = pull_new();
	pull->repository = pulls_repository_name(p->session->client);
	pull->fork = g_strdup(p->session->fork);
	pull->branch = branch ? g_strdup(branch) : free_name(p);
	pull->base = choose_base(p, err);
	if (!pull->base)
		return false;
	/* This also shows a wrong token or repository before anything is pushed. */
	if (!pulls_find(p->session->client, pull, err))
		return false;
	if (pull->number)
		return fail(err, ERR_CONFLICT,
			    "%s is open for a branch %s already; name another with --branch",
			    pull->label, pull->branch);
	return find_new_start(target, p, err);
}

/* The branch may be missing on origin only while its first push has failed. */
static bool continue_request(struct pull_target *target, const struct preparation *p, GError **err)
{
	struct pull_session *session = p->session;
	struct pull *pull = target->pull;
	const char *tip = origin_tip(&p->origin, pull->branch);

	if (!tip && pull->pushed)
		return fail(
			err, ERR_CONFLICT,
			"origin no longer has the branch %s; restore it, or open another request "
			"with '--pr --branch NAME " WITH_UNPUSHED "'",
			pull->branch);
	if (tip && (!origin_fetch(&session->origin, pull->branch, tip, err) ||
		    !pull_adopt_tip(session, pull, tip, err)))
		return false;
	target->start = branch_tip(session->repo, pull->branch);
	if (tip && !commit_is_in(session->repo, tip, target->start))
		return fail(err, ERR_CONFLICT,
			    "the branch %s has moved both here and on origin; merge the two, and "
			    "accept again",
			    pull->branch);

	const struct landing *accepted = pull_last_unpushed(session->repo, p->run, pull);
	const bool holds_only_accepted = text_is(target->start, tip) ||
					 (accepted && text_is(target->start, accepted->commit));
	if (!target->start)
		return fail(err, ERR_CONFLICT, "the branch %s has been deleted", pull->branch);
	if (holds_only_accepted)
		return true;
	return allow_unpushed(target, p, text_or(tip, origin_tip(&p->bases, pull->base)), err);
}

/* An intention whose landing failed, or was undone, binds nobody. */
static const struct pull *find_begun(const struct preparation *p, const char *branch)
{
	const struct pull *known = run_find_pull(p->run, branch);

	if (known && (known->pushed || pull_last_unpushed(p->session->repo, p->run, known)))
		return known;
	return NULL;
}

/* Brings what the journal knows of the request up to date, since it may have ended. */
static bool read_again(struct pull_session *session, struct open_plan *open_plan, struct pull *pull,
		       GError **err)
{
	if (!pull_session_check_owns(session, pull, err))
		return false;
	if (!pull->number)
		return true;
	return pulls_read_state(session->client, pull, err) && pull_record(open_plan, pull, err);
}

static bool choose(struct pull_target *target, const struct preparation *p,
		   struct open_plan *open_plan, GError **err)
{
	const struct target_wish *wish = p->order->wish;
	/* With another base, work that stands on a request gets one of its own on top of that. */
	const char *branch = text_or(wish->branch, wish->base ? NULL : p->order->stands_on);
	const struct pull *begun = find_begun(p, branch);

	if (!begun)
		return begin_request(target, p, branch, err);
	target->pull = pull_copy(begun);
	if (!read_again(p->session, open_plan, target->pull, err))
		return false;
	if (target->pull->state == PULL_CLOSED)
		return fail(err, ERR_CONFLICT,
			    "%s was closed without being merged; reopen it, or open another with "
			    "'--pr --branch NAME " WITH_UNPUSHED "'",
			    begun->label);
	if (target->pull->state == PULL_MERGED && wish->branch)
		return fail(err, ERR_CONFLICT,
			    "%s of the branch %s has been merged; name another branch",
			    begun->label, branch);
	if (target->pull->state != PULL_MERGED)
		return continue_request(target, p, err);

	struct pull_order afresh = *p->order;
	struct preparation after_merge = *p;
	afresh.stands_on = NULL;
	after_merge.order = &afresh;
	return begin_request(target, &after_merge, NULL, err);
}

bool pull_prepare(struct pull_target *target, struct pull_session *session,
		  struct open_plan *open_plan, const struct pull_order *order, GError **err)
{
	g_auto(OriginBranches) origin = { 0 };
	g_auto(OriginBranches) upstream = { 0 };

	if (!origin_list(&session->origin, &origin, err))
		return false;
	struct preparation preparation = { session, open_plan->run, order, origin, origin };
	if (session->fork) {
		if (!origin_list(&session->upstream, &upstream, err))
			return false;
		preparation.bases = upstream;
	}
	if (!choose(target, &preparation, open_plan, err))
		return false;

	/* The tasks of an earlier intention must get this record too, or they would keep the old.
	 */
	const struct pull *earlier = run_find_pull(open_plan->run, target->pull->branch);
	for (guint i = 0; earlier && earlier->tasks[i]; i++)
		pull_add_task(target->pull, earlier->tasks[i]);
	for (guint i = 0; i < order->order->count; i++) {
		const struct job *job = run_find(open_plan->run, order->order->results[i].job);
		if (job && job->tree)
			pull_add_task(target->pull, job->id);
	}
	return pull_record(open_plan, target->pull, err);
}
