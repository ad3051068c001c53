#include "review/edit_result.h"

#include "base/text.h"
#include "review/accept.h"
#include "run/decisions.h"
#include "workcopy/files.h"

struct job *result_edit_find(const struct open_plan *open_plan, const char *id, GError **err)
{
	struct job *job = decide_find(open_plan, id, err);
	const struct gate_request request = { ACTOR_PERSON, DECIDE_ACCEPT, id, open_plan->run,
					      job };

	if (!job || !gate_allows(&request, err))
		return NULL;
	return job;
}

static bool check_as_seen(const struct job *job, const struct job *seen, GError **err)
{
	if (job->result != seen->result)
		return fail(err, ERR_CONFLICT,
			    "the result of %s has changed meanwhile; look at it again", job->id);
	/* The landing would go on with the files that it began with. */
	if (job->landing)
		return fail(err, ERR_CONFLICT,
			    "%s is being brought into the checkout; 'accept %s' finishes that",
			    job->id, job->id);
	return true;
}

bool result_edit_append(struct open_plan *open_plan, const struct job *seen, cJSON *record,
			GError **err)
{
	g_autoptr(cJSON) owned = record;
	const bool locked = journal_lock(open_plan->journal, err);
	const struct job *job = locked ? result_edit_find(open_plan, seen->id, err) : NULL;
	const bool ok =
		job && check_as_seen(job, seen, err) &&
		journal_append(open_plan->journal, g_steal_pointer(&owned), FILE_DURABLE, err);

	journal_unlock(open_plan->journal);
	return ok;
}

cJSON *result_edit_record(const struct job *job)
{
	cJSON *record = cJSON_Duplicate(job->result, true);

	json_set_string(record, "e", "amend");
	json_set(record, "reason", NULL);
	return record;
}

static char *opened_path(const struct open_plan *open_plan, const struct job *job)
{
	g_autofree char *name = g_uri_escape_string(job->id, NULL, FALSE);

	return workspace_path(open_plan->journal->workspace, "opened/%s.%s", open_plan->run->name,
			      name);
}

/* A person's edits get a ref at once, since they may wait long to be taken in. */
static char *collect_edits(const struct open_plan *open_plan, const struct shadow_repo *repo,
			   const struct job *job, const char *origin, GError **err)
{
	g_autofree char *path = opened_path(open_plan, job);
	g_autofree char *name = g_strdup_printf("%s/%s-edits", open_plan->run->name, job->id);
	g_autoptr(cJSON) ignored = cJSON_CreateArray();
	g_autofree char *tree = folder_collect(repo, path, NULL, ignored, err);

	return tree && (text_is(tree, origin) || shadow_keep(repo, name, origin, tree, err))
		       ? g_steal_pointer(&tree)
		       : NULL;
}

/* Whoever makes, reads or removes an opened folder holds this. */
static int lock_opened(const struct shadow_repo *repo, GError **err)
{
	g_autofree char *folder = workspace_path(repo->workspace, "opened");

	return file_make_folder(folder, 0700, err) ? file_lock(folder, err) : -1;
}

static bool close_opened(const struct open_plan *open_plan, const struct shadow_repo *repo,
			 const struct job *job, GError **err)
{
	g_autofree char *path = opened_path(open_plan, job);
	g_autofree char *origin = folder_origin(path);
	g_autofree char *tree = origin ? collect_edits(open_plan, repo, job, origin, err) : NULL;

	if (origin && !text_is(tree, origin))
		return tree && fail(err, ERR_FAILED,
				    "your edits in %s/files are not in its result; 'dshboard open "
				    "%s --done' takes them in, or remove %s",
				    path, job->id, path);
	file_remove_tree(path);
	return true;
}

bool result_edit_close(const struct open_plan *open_plan, const struct shadow_repo *repo,
		       const struct job *job, GError **err)
{
	autofd int lock = lock_opened(repo, err);

	return lock >= 0 && close_opened(open_plan, repo, job, err);
}

static bool replace_tree(struct open_plan *open_plan, const struct shadow_repo *repo,
			 const struct job *job, const char *tree, GError **err)
{
	g_autofree char *name = g_strdup_printf("%s/%s", open_plan->run->name, job->id);
	cJSON *files = tree && shadow_keep(repo, name, job->base, tree, err)
			       ? shadow_changes(repo, job->base, tree, err)
			       : NULL;

	if (!files)
		return false;
	cJSON *record = result_edit_record(job);
	json_set(record, "files", files);
	json_set_string(record, "tree", tree);
	json_set(record, "checks", NULL);
	json_set(record, "verified", NULL);
	return result_edit_append(open_plan, job, record, err);
}

/* Copies the job, which must wait with files, and opens the shadow repository that has them. */
static struct shadow_repo *waiting_work(const struct open_plan *open_plan, const char *id,
					struct job *job, GError **err)
{
	const struct job *found = result_edit_find(open_plan, id, err);

	if (!found)
		return NULL;
	*job = *found;
	return job->tree ? shadow_open(open_plan->journal->workspace, err)
			 : fail_null(err, ERR_FAILED, "%s is read-only, so it has no files", id);
}

bool result_drop_files(struct open_plan *open_plan, const char *id, const char *const *paths,
		       GError **err)
{
	struct job job;
	g_autoptr(ShadowRepo) repo = waiting_work(open_plan, id, &job, err);
	g_autofree char *tree = repo ? shadow_drop(repo, job.base, job.tree, paths, err) : NULL;

	if (tree && text_is(tree, job.tree))
		return fail(err, ERR_FAILED, "%s did not change %s; 'diff %s' shows what it did",
			    id, *paths, id);
	return tree && replace_tree(open_plan, repo, &job, tree, err);
}

char *result_open_folder(struct open_plan *open_plan, const char *id, GError **err)
{
	struct job job;
	g_autoptr(ShadowRepo) repo = waiting_work(open_plan, id, &job, err);
	autofd int lock = repo ? lock_opened(repo, err) : -1;
	g_autofree char *path = lock >= 0 ? opened_path(open_plan, &job) : NULL;
	g_autofree char *origin = path ? folder_origin(path) : NULL;

	if (!path ||
	    (!text_is(origin, job.tree) && !(close_opened(open_plan, repo, &job, err) &&
					     folder_make(repo, path, job.tree, FOLDER_FRESH, err))))
		return NULL;
	return folder_part(path, "files");
}

bool result_take_edits(struct open_plan *open_plan, const char *id, GError **err)
{
	struct job job;
	g_autoptr(ShadowRepo) repo = waiting_work(open_plan, id, &job, err);
	autofd int lock = repo ? lock_opened(repo, err) : -1;
	g_autofree char *path = lock >= 0 ? opened_path(open_plan, &job) : NULL;
	g_autofree char *origin = path ? folder_origin(path) : NULL;
	g_auto(MergeResult) merge = { 0 };

	if (!origin)
		return path && fail(err, ERR_FAILED, "the result of %s has not been opened", id);
	/* The result may have changed since it was opened. */
	g_autofree char *edited = collect_edits(open_plan, repo, &job, origin, err);
	if (!edited || !shadow_merge(repo, origin, job.tree, edited, &merge, err))
		return false;
	if (merge.conflicts)
		return fail(err, ERR_CONFLICT,
			    "your edits in %s/files conflict with the newer result of %s in %s",
			    path, id, merge.conflicts);
	if (!text_is(merge.tree, job.tree) && !replace_tree(open_plan, repo, &job, merge.tree, err))
		return false;
	file_remove_tree(path);
	return true;
}
