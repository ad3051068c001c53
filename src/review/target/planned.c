#include "review/target/planned.h"

#include "base/text.h"

bool planned_init(struct planned_landing *planned, const struct acceptance_order *order,
		  const struct open_plan *open_plan, GError **err)
{
	*planned = (struct planned_landing){
		.jobs = order_find_jobs(order, open_plan, err),
		.writers = g_ptr_array_new(),
		.trees = g_ptr_array_new_with_free_func(g_free),
		.parts = g_array_new(FALSE, FALSE, sizeof(struct landing_part)),
	};
	if (!planned->jobs)
		return false;
	for (guint i = 0; i < planned->jobs->len; i++) {
		struct job *job = planned->jobs->pdata[i];
		if (job->tree)
			g_ptr_array_add(planned->writers, job);
	}
	return true;
}

void planned_clear(struct planned_landing *planned)
{
	g_clear_pointer(&planned->jobs, g_ptr_array_unref);
	g_clear_pointer(&planned->writers, g_ptr_array_unref);
	g_clear_pointer(&planned->trees, g_ptr_array_unref);
	g_clear_pointer(&planned->parts, g_array_unref);
	landing_plan_clear(&planned->plan);
	git_head_clear(&planned->head);
}

/* For each path that the results change, the last change. */
static struct file_changes *find_accepted(const GPtrArray *writers, const struct shadow_repo *repo,
					  GError **err)
{
	g_autoptr(FileChanges) accepted = file_changes_new();

	for (guint left = writers->len; left > 0; left--) {
		const struct job *job = writers->pdata[left - 1];
		g_autoptr(GHashTable) later = file_changes_paths(accepted);
		g_autoptr(FileChanges) own =
			shadow_changes_uncounted(repo, job->base, job->tree, err);
		if (!own)
			return NULL;
		for (guint i = 0; i < own->count; i++)
			if (!g_hash_table_contains(later, own->items[i].path))
				file_changes_add(accepted, &own->items[i]);
	}
	return g_steal_pointer(&accepted);
}

static char *merge_job(struct planned_landing *planned, const struct shadow_repo *repo,
		       const struct job *job, const char *onto, const char *place, GError **err)
{
	g_auto(MergeResult) merge = { 0 };

	if (!job->tree)
		return g_strdup(onto);
	landing_plan_add_base(&planned->plan, job->base);
	if (!shadow_merge(repo, job->base, onto, job->tree, &merge, err))
		return NULL;
	if (!merge.conflicts)
		return g_steal_pointer(&merge.tree);
	planned->plan.conflicts = true;
	if (text_is(onto, planned->plan.from))
		return fail_null(err, ERR_CONFLICT, "%s conflicts with %s in %s",
				 planned->jobs->len > 1 ? job->id : "it", place, merge.conflicts);
	return fail_null(err, ERR_CONFLICT, "%s conflicts with %s, or the results before it, in %s",
			 job->id, place, merge.conflicts);
}

bool planned_merge(struct planned_landing *planned, const struct shadow_repo *repo,
		   const struct acceptance_order *order, const char *place, GError **err)
{
	struct landing_plan *plan = &planned->plan;
	const char *onto = plan->from;

	for (guint i = 0; i < planned->jobs->len; i++) {
		const struct job *job = planned->jobs->pdata[i];
		char *merged = merge_job(planned, repo, job, onto, place, err);
		if (!merged)
			return false;
		const struct landing_part part = { job->id, job->tree, merged,
						   order->results[i].message };
		g_ptr_array_add(planned->trees, merged);
		g_array_append_val(planned->parts, part);
		onto = merged;
	}
	plan->to = g_strdup(onto);
	plan->changes = shadow_changes_uncounted(repo, plan->from, plan->to, err);
	if (!plan->changes)
		return false;

	const struct job *first = planned->writers->pdata[0];
	if (planned->writers->len == 1 && text_is(first->base, plan->from))
		plan->accepted = file_changes_duplicate(plan->changes);
	else
		plan->accepted = find_accepted(planned->writers, repo, err);
	return plan->accepted != NULL;
}

const struct job *planned_conflicting_job(const struct planned_landing *planned)
{
	return planned->jobs->pdata[planned->trees->len];
}

struct landing planned_describe(const struct planned_landing *planned,
				const struct acceptance_order *order)
{
	struct landing landing = { .target = order->target,
				   .from = planned->plan.from,
				   .to = planned->plan.to,
				   .parts = &g_array_index(planned->parts, struct landing_part, 0),
				   .part_count = planned->parts->len,
				   .squash = order->squash_message != NULL,
				   .by_policy = order->by_policy };

	for (guint i = 0; i < landing.part_count; i++)
		if (landing.parts[i].tree)
			landing.message = landing.parts[i].message;
	if (landing.squash)
		landing.message = order->squash_message;
	return landing;
}

/* The uncommitted paths that the results change too, joined; or NULL. */
static char *changed_by_both(const GPtrArray *writers, const struct uncommitted *uncommitted)
{
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

	for (char **path = uncommitted->paths; *path; path++) {
		for (guint i = 0; i < writers->len; i++) {
			const struct job *job = writers->pdata[i];
			if (!job->result->files)
				continue;
			g_autoptr(GHashTable) changed = file_changes_paths(job->result->files);
			if (!g_hash_table_contains(changed, *path))
				continue;
			g_strv_builder_add(builder, *path);
			break;
		}
	}

	g_auto(GStrv) paths = g_strv_builder_end(builder);
	return *paths ? g_strjoinv(", ", paths) : NULL;
}

void planned_blame_uncommitted(struct planned_landing *planned, const struct shadow_repo *repo,
			       const struct acceptance_order *order, GError **err)
{
	const struct job *first = planned->writers->pdata[0];

	if (order->target.kind != LANDING_ON_BRANCH || !err || !*err)
		return;
	g_auto(Uncommitted) uncommitted = checkout_find_uncommitted(repo, first->base);
	if (!uncommitted.count)
		return;

	g_autofree char *paths = NULL;
	if (planned->plan.conflicts)
		paths = changed_by_both(planned->writers, &uncommitted);
	else if (error_code(*err) == ERR_FAILED)
		paths = uncommitted_describe(&uncommitted);
	if (!paths)
		return;

	g_autoptr(GError) cause = g_steal_pointer(err);
	/* The worker cannot merge this away, so the conflict is not reported as one for it. */
	planned->plan.conflicts = false;
	error_set(err, error_code(cause),
		  "%s. It may need your uncommitted %s, which a branch does not get; commit that "
		  "first, or accept it with --checkout",
		  cause->message, paths);
}
