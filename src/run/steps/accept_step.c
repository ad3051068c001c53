#include "run/steps/accept_step.h"

#include "base/text.h"
#include "run/card_sync.h"

#include <unistd.h>

/* It holds an empty file for each promised step, named after the first job of the landing. */
#define MARKERS "promised-steps"
/* A board that failed to record an earlier landing may keep its marker locked for days. */
#define LOCK_PATIENCE_MS 500

/* The descriptors that lock this process's markers, by path. */
static GHashTable *own_markers;
G_LOCK_DEFINE_STATIC(own_markers);

static char *marker_path(const struct open_plan *open_plan, const struct landing *landing)
{
	g_autofree char *name = g_uri_escape_string(landing->parts[0].job, NULL, FALSE);

	return workspace_path(open_plan->journal->workspace, MARKERS "/%s", name);
}

static void close_marker(void *fd)
{
	close(GPOINTER_TO_INT(fd));
}

static void unlock_marker(const char *path)
{
	G_LOCK(own_markers);
	if (own_markers)
		g_hash_table_remove(own_markers, path);
	G_UNLOCK(own_markers);
}

void accept_step_promise(const struct open_plan *open_plan, const struct landing *landing)
{
	g_autofree char *path = marker_path(open_plan, landing);
	g_autofree char *folder = g_path_get_dirname(path);

	unlock_marker(path);
	if (!file_make_folder(folder, 0700, NULL))
		return;
	int fd = file_open_log(path, NULL);
	if (fd < 0 || !file_lock_within(fd, LOCK_PATIENCE_MS)) {
		file_close(&fd);
		return;
	}
	G_LOCK(own_markers);
	if (!own_markers)
		own_markers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, close_marker);
	g_hash_table_insert(own_markers, g_steal_pointer(&path), GINT_TO_POINTER(fd));
	G_UNLOCK(own_markers);
}

/* NULL for a job that has passed without a landing, as a reader does. */
static char *marker_path_of(const struct open_plan *open_plan, const char *job)
{
	const struct landing *landed = run_find(open_plan->run, job)->landed;

	if (!landed)
		return NULL;
	return marker_path(open_plan, landed);
}

void accept_step_withdraw(const struct open_plan *open_plan, const struct landing *landing)
{
	if (!landing)
		return;

	g_autofree char *path = marker_path(open_plan, landing);
	unlink(path);
	unlock_marker(path);
}

bool accept_step_write(struct plan_set *plan_set, const struct open_plan *open_plan,
		       const char *job, const char *by, GError **err)
{
	const struct job *passed = run_find(open_plan->run, job);
	const bool is_of_several = passed->landed && passed->landed->part_count > 1;
	g_autofree char *path = marker_path_of(open_plan, job);
	g_autofree char *label =
		g_strconcat("accept ", is_of_several ? open_plan->run->id : job, NULL);
	const struct author author = {
		.label = label, .by = by, .landing = job, .attempt = passed->attempts
	};
	const bool is_written = cards_sync(plan_set, &author, err);

	/* After a failure the marker stays, so that a later command writes the step. */
	if (path && is_written)
		unlink(path);
	if (path)
		unlock_marker(path);
	return is_written;
}

/* The process may have died after it wrote the step. If that cannot be told, none is added. */
static bool lacks_step(const struct workspace *workspace, const struct run *run,
		       const struct landing *landed)
{
	g_auto(Transaction) transaction = { 0 };
	g_auto(Step) latest = { 0 };

	if (!store_begin(workspace->store, &transaction, NULL) ||
	    !history_next(transaction.history_dir, HISTORY_UNDO, &latest, NULL))
		return false;
	if (!latest.accepted.job)
		return true;

	const struct job *job = run_find(run, latest.accepted.job);
	return !job || job->landed != landed || job->attempts != latest.accepted.attempt;
}

/* The job that a marker is named after, or NULL. `open_plan` gets its plan. */
static const struct job *find_marked_job(struct plan_set *plan_set, const char *name,
					 struct open_plan **open_plan)
{
	g_autofree char *named = g_uri_unescape_string(name, NULL);
	g_autofree char *id = NULL;

	*open_plan = named ? plan_set_find_job(plan_set, named, &id, NULL) : NULL;
	if (!*open_plan)
		return NULL;
	return run_find((*open_plan)->run, id);
}

static bool is_being_accepted(const struct job *job)
{
	return job && job->landing && !job->landing->undo;
}

static void recover_marker(const struct workspace *workspace, const char *path, const char *name)
{
	autofd int lock = file_try_lock(path);
	struct open_plan *open_plan;

	/* Its owner may have kept the promise, and removed it, just before the lock was taken. */
	if (lock < 0 || !file_exists(path))
		return;
	g_autoptr(PlanSet) plan_set = plan_set_open(workspace, PLAN_SET_NAMED, NULL);
	if (!plan_set)
		return;
	const struct job *job = find_marked_job(plan_set, name, &open_plan);
	if (is_being_accepted(job))
		return;

	const bool has_landed = job && job->state == STATE_PASSED && job->landed;
	if (has_landed && lacks_step(workspace, open_plan->run, job->landed))
		accept_step_write(plan_set, open_plan, job->id,
				  job->landed->by_policy ? BY_CHECKS : BY_USER, NULL);
	else
		unlink(path);
}

bool accept_step_check_none_is_due(const struct workspace *workspace, GError **err)
{
	g_autofree char *folder = workspace_path(workspace, MARKERS);
	g_auto(GStrv) names = file_list(folder);

	if (!*names)
		return true;
	g_autoptr(PlanSet) plan_set = plan_set_open(workspace, PLAN_SET_NAMED, err);
	if (!plan_set)
		return false;
	for (char **name = names; *name; name++) {
		struct open_plan *open_plan;
		const struct job *job = find_marked_job(plan_set, *name, &open_plan);
		if (is_being_accepted(job))
			return fail(
				err, ERR_CONFLICT,
				"the latest change is the landing of %s, which is not finished; "
				"'accept %s' finishes it, and 'undo' then takes it back",
				job->id, job->id);
	}
	return true;
}

void accept_step_recover(const struct workspace *workspace)
{
	g_autofree char *folder = workspace_path(workspace, MARKERS);
	g_auto(GStrv) names = file_list(folder);

	for (char **name = names; *name; name++) {
		g_autofree char *path = g_build_filename(folder, *name, NULL);
		recover_marker(workspace, path, *name);
	}
}
