#include "forge/sync_outcome.h"

#include "base/text.h"

struct sync_outcome *sync_outcome_new(const struct task *task)
{
	struct sync_outcome *outcome = g_new(struct sync_outcome, 1);

	*outcome = (struct sync_outcome){
		.id = g_strdup(task->id),
		.title = g_strdup(task->title),
		.problems = g_ptr_array_new_with_free_func(g_free),
	};
	return outcome;
}

void sync_outcome_free(struct sync_outcome *outcome)
{
	g_free(outcome->id);
	g_free(outcome->title);
	g_free(outcome->url);
	conflict_values_clear(&outcome->conflicts);
	g_ptr_array_unref(outcome->problems);
	g_free(outcome);
}

void sync_outcome_problem(struct sync_outcome *outcome, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_ptr_array_add(outcome->problems, g_strdup_vprintf(format, args));
	va_end(args);
}

void sync_outcome_add_merge(struct sync_outcome *outcome, const struct merge *merge)
{
	outcome->received |= merge->incoming;
	outcome->unsent = merge->outgoing;
	outcome->overruled |= merge->conflicts & merge->incoming;
	merge_collect_conflicts(merge, &outcome->conflicts);
}
