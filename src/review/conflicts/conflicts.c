#include "review/conflicts/conflicts.h"

#include "base/text.h"
#include "git/left_out.h"
#include "plan/edits.h"
#include "plan/stack/stack.h"
#include "review/conflicts/trial_merges.h"
#include "review/start_tree.h"

#define MAX_DESCRIBED 4

struct waiting_result {
	const struct run *run;
	const struct job *job;
	char *ground; /* the checkout's tree, or what stands in for that; see start_tree.h */
};

static void waiting_result_clear(void *result)
{
	g_free(((struct waiting_result *)result)->ground);
}

struct conflict_search {
	const struct shadow_repo *repo;
	struct trial_merges *trials;
	const char *checkout; /* its snapshot */
	GHashTable *changed;  /* path indexes of the changes between two trees, by both ids */
	int new_pairs;
	struct conflicts *found;
};

/*
 * Finds who changed a path. Two changes can conflict only if they are to the same path, or if one
 * makes a file where the other has a folder. A rename counts as a change to both of its paths.
 */
struct path_index {
	GHashTable *files, *folders; /* arrays of their owners, by path */
};

static GHashTable *owners_new(void)
{
	return g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
				     (GDestroyNotify)g_ptr_array_unref);
}

static struct path_index *path_index_new(void)
{
	struct path_index *index = g_new(struct path_index, 1);

	*index = (struct path_index){ owners_new(), owners_new() };
	return index;
}

static void path_index_free(struct path_index *index)
{
	g_hash_table_unref(index->files);
	g_hash_table_unref(index->folders);
	g_free(index);
}
AUTOPTR(PathIndex, path_index, path_index_free)

/* Cuts the last name off the path. False if it has only one. */
static bool cut_to_folder(char *path)
{
	char *slash = strrchr(path, '/');

	if (slash)
		*slash = '\0';
	return slash != NULL;
}

static void add_owner(GHashTable *table, const char *path, const struct waiting_result *owner)
{
	GPtrArray *owners = g_hash_table_lookup(table, path);

	if (!owners) {
		owners = g_ptr_array_new();
		g_hash_table_insert(table, g_strdup(path), owners);
	}
	if (!owners->len || owners->pdata[owners->len - 1] != owner)
		g_ptr_array_add(owners, (struct waiting_result *)owner);
}

static void path_index_add(struct path_index *index, const struct file_changes *changes,
			   const struct waiting_result *owner)
{
	for (guint i = 0; i < changes->count; i++) {
		g_autofree char *path = g_strdup(changes->items[i].path);
		add_owner(index->files, path, owner);
		while (cut_to_folder(path))
			add_owner(index->folders, path, owner);
	}
}

static void gather_owners(GHashTable *table, const char *path, GHashTable *found)
{
	const GPtrArray *owners = g_hash_table_lookup(table, path);

	for (guint i = 0; owners && i < owners->len; i++)
		g_hash_table_add(found, owners->pdata[i]);
}

/* The owners whose changes may conflict with `changes`, each once. */
static GPtrArray *path_index_find(const struct path_index *index,
				  const struct file_changes *changes)
{
	g_autoptr(GHashTable) found = g_hash_table_new(NULL, NULL);
	GPtrArray *owners = g_ptr_array_new();
	GHashTableIter iter;

	for (guint i = 0; i < changes->count; i++) {
		g_autofree char *path = g_strdup(changes->items[i].path);
		gather_owners(index->folders, path, found);
		do
			gather_owners(index->files, path, found);
		while (cut_to_folder(path));
	}
	g_hash_table_iter_init(&iter, found);
	for (void *owner; g_hash_table_iter_next(&iter, &owner, NULL);)
		g_ptr_array_add(owners, owner);
	return owners;
}

bool conflicts_may_involve(const struct job *job)
{
	if (job->state != STATE_REVIEW || job->landing || !job->tree || !job->result)
		return false;
	return job->result->files && job->result->files->count > 0;
}

static GArray *waiting_results(const struct overview *overview)
{
	GArray *results = g_array_new(FALSE, FALSE, sizeof(struct waiting_result));

	g_array_set_clear_func(results, waiting_result_clear);
	for (guint i = 0; i < overview->plans->len; i++) {
		const struct run *run = ((struct plan_summary *)overview->plans->pdata[i])->run;
		if (run->discarded || run->problem || !run->counts[STATE_REVIEW])
			continue;
		for (guint place = 0; place < run->tasks; place++) {
			const struct waiting_result result = { run, run_job(run, place) };
			if (conflicts_may_involve(result.job))
				g_array_append_val(results, result);
		}
	}
	return results;
}

/* Appends the waiting work that the result stands on, and then the result itself. */
static void add_stack(GPtrArray *jobs, const struct waiting_result *result)
{
	g_autoptr(GPtrArray) stack = stack_below(result->run, result->job);

	g_ptr_array_add(stack, (struct job *)result->job);
	for (guint i = 0; i < stack->len; i++)
		if (conflicts_may_involve(stack->pdata[i]) &&
		    !g_ptr_array_find(jobs, stack->pdata[i], NULL))
			g_ptr_array_add(jobs, stack->pdata[i]);
}

static void note(struct conflict_search *search, const struct waiting_result *result,
		 const char *with, const char *paths)
{
	cJSON *by_id = search->found->by_id;

	if (!*paths)
		return;
	cJSON *conflict = json_object("with", with, "paths", paths, NULL);
	if (text_is(with, CONFLICTS_WITH_CHECKOUT) && !text_is(result->ground, search->checkout))
		json_set_bool(conflict, "onBranch", true);
	json_push(by_id, result->job->id, cJSON_Duplicate(conflict, true));
	json_set_string(conflict, "task", result->job->id);
	json_push(by_id, result->run->id, conflict);
}

static const struct path_index *changes_since_base(struct conflict_search *search,
						   const struct waiting_result *result,
						   GError **err)
{
	g_autofree char *key = g_strconcat(result->job->base, result->ground, NULL);
	struct path_index *index = g_hash_table_lookup(search->changed, key);

	if (index)
		return index;
	g_autoptr(FileChanges) changes =
		shadow_changes_uncounted(search->repo, result->job->base, result->ground, err);
	if (!changes)
		return NULL;
	index = path_index_new();
	path_index_add(index, changes, NULL);
	g_hash_table_insert(search->changed, g_steal_pointer(&key), index);
	return index;
}

static bool compare_with_checkout(struct conflict_search *search,
				  const struct waiting_result *result, GError **err)
{
	const struct job *job = result->job;

	if (!result->ground)
		return true;
	/* A result that is merged by hand may also conflict with the newer work below it. */
	if (!job_is_merged_by_hand(job)) {
		if (text_is(job->base, result->ground))
			return true;
		const struct path_index *changed = changes_since_base(search, result, err);
		if (!changed)
			return false;
		g_autoptr(GPtrArray) overlap = path_index_find(changed, job->result->files);
		if (!overlap->len)
			return true;
	}

	g_autoptr(GPtrArray) jobs = g_ptr_array_new();
	add_stack(jobs, result);
	const char *paths = trial_merge(search->trials, result->ground, jobs, err);
	if (!paths)
		return false;
	/* No merge helps where the user's secret hides a file, and accepting the result says so. */
	if (*paths && text_is(result->ground, search->checkout) &&
	    leftout_find_changed(search->repo, job->result->files))
		return true;
	note(search, result, CONFLICTS_WITH_CHECKOUT, paths);
	return true;
}

static bool stands_on(const struct waiting_result *upper, const struct waiting_result *lower)
{
	if (upper->run != lower->run)
		return false;

	g_autoptr(GPtrArray) below = stack_below(upper->run, upper->job);
	return g_ptr_array_find(below, lower->job, NULL);
}

static bool can_land_in_turn(const struct conflict_search *search,
			     const struct waiting_result *first,
			     const struct waiting_result *second)
{
	/* With different grounds, they are meant for different branches. */
	if (!second->ground || !text_is(first->ground, second->ground))
		return false;
	/* A conflict with the checkout would pass for one with the other result. */
	return !conflicts_with_checkout(json_get(search->found->by_id, second->job->id));
}

/*
 * Results with one base are merged with each other, which holds whatever becomes of the checkout.
 * Others are merged into the checkout in turn, as two acceptances would do it.
 */
static bool compare_pair(struct conflict_search *search, const struct waiting_result *first,
			 const struct waiting_result *second, GError **err)
{
	g_autoptr(GPtrArray) jobs = g_ptr_array_new();
	const char *tree = second->ground;

	if (stands_on(first, second) || stands_on(second, first))
		return true;
	if (text_is(first->job->base, second->job->base)) {
		tree = first->job->tree;
		g_ptr_array_add(jobs, (struct job *)second->job);
	} else if (!can_land_in_turn(search, first, second)) {
		return true;
	} else {
		add_stack(jobs, first);
		add_stack(jobs, second);
	}
	if (!trial_merge_is_known(search->trials, tree, jobs)) {
		if (search->new_pairs == CONFLICTS_MAX_NEW_PAIRS) {
			search->found->is_partial = true;
			return true;
		}
		search->new_pairs++;
	}

	const char *paths = trial_merge(search->trials, tree, jobs, err);
	if (!paths)
		return false;
	note(search, first, second->job->id, paths);
	note(search, second, first->job->id, paths);
	return true;
}

static int by_place(const void *left, const void *right)
{
	const struct waiting_result *a = *(const struct waiting_result *const *)left;
	const struct waiting_result *b = *(const struct waiting_result *const *)right;

	return (int)(a - b);
}

static bool compare_all(struct conflict_search *search, const GArray *results,
			const struct event *cancel, GError **err)
{
	g_autoptr(PathIndex) earlier = path_index_new();

	for (guint i = 0; i < results->len; i++) {
		struct waiting_result *result = &g_array_index(results, struct waiting_result, i);
		const struct file_changes *files = result->job->result->files;
		g_autoptr(GPtrArray) others = path_index_find(earlier, files);

		if (event_raised(cancel))
			return fail(err, ERR_FAILED, "interrupted");
		/* Where that cannot be found, accepting the result says why. */
		result->ground =
			start_tree(search->repo, result->run, result->job, search->checkout, NULL);
		if (!compare_with_checkout(search, result, err))
			return false;
		g_ptr_array_sort(others, by_place);
		for (guint j = 0; j < others->len; j++)
			if (!compare_pair(search, others->pdata[j], result, err))
				return false;
		path_index_add(earlier, files, result);
	}
	return true;
}

bool conflicts_find(struct conflicts *conflicts, const struct workspace *workspace,
		    const struct overview *overview, const struct event *cancel, GError **err)
{
	g_autoptr(GArray) results = waiting_results(overview);

	*conflicts = (struct conflicts){ .by_id = cJSON_CreateObject() };
	if (!results->len)
		return true;
	g_autoptr(ShadowRepo) repo = shadow_open(workspace, err);
	if (!repo)
		return false;
	g_autofree char *checkout = shadow_snapshot(repo, err);
	if (!checkout)
		return false;

	g_autoptr(TrialMerges) trials = trial_merges_new(repo);
	g_autoptr(GHashTable) changed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
							      (GDestroyNotify)path_index_free);
	struct conflict_search search = { repo, trials, checkout, changed, .found = conflicts };
	return compare_all(&search, results, cancel, err);
}

void conflicts_clear(struct conflicts *conflicts)
{
	g_clear_pointer(&conflicts->by_id, cJSON_Delete);
}

const cJSON *conflicts_with_checkout(const cJSON *list)
{
	const cJSON *conflict;

	cJSON_ArrayForEach(conflict, list)
		if (text_is(json_string(conflict, "with"), CONFLICTS_WITH_CHECKOUT))
			return conflict;
	return NULL;
}

const struct job *conflicts_job_to_merge(const cJSON *list, const struct run *run,
					 const struct job *job)
{
	const cJSON *conflict = conflicts_with_checkout(list);

	if (!conflict)
		return NULL;
	if (json_has(conflict, "task"))
		return run_find(run, json_string(conflict, "task"));
	return job;
}

char *conflicts_describe(const cJSON *list)
{
	const int count = cJSON_GetArraySize(list);

	if (!count)
		return NULL;

	GString *text = g_string_new("conflicts");
	for (int i = 0; i < MIN(count, MAX_DESCRIBED); i++) {
		const cJSON *conflict = cJSON_GetArrayItem(list, i);
		const char *with = json_string(conflict, "with");
		if (json_has(conflict, "onBranch"))
			with = "its branch";
		else if (text_is(with, CONFLICTS_WITH_CHECKOUT))
			with = "the checkout";
		g_string_append_printf(text, "%s with %s in %s", i ? ";" : "", with,
				       json_string(conflict, "paths"));
		if (json_has(conflict, "task"))
			g_string_append_printf(text, " (%s)", json_string(conflict, "task"));
	}
	if (count > MAX_DESCRIBED)
		g_string_append_printf(text, "; and with %d more", count - MAX_DESCRIBED);
	return g_string_free(text, FALSE);
}
