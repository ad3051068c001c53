#include "review/target/messages.h"

#include "review/target/commit_hook.h"

struct worded_order worded_order_copy(const struct acceptance_order *order)
{
	struct worded_order worded = {
		.order = *order,
		.results = g_memdup2(order->results, order->count * sizeof(*order->results)),
		.texts = g_ptr_array_new_with_free_func(g_free),
	};

	worded.order.results = worded.results;
	return worded;
}

void worded_order_clear(struct worded_order *worded)
{
	g_free(worded->results);
	g_ptr_array_unref(worded->texts);
}

void worded_order_set(struct worded_order *worded, guint place, char *message)
{
	g_ptr_array_add(worded->texts, message);
	worded->results[place].message = message;
}

static bool judge(struct worded_order *worded, const struct shadow_repo *repo, const char *hook,
		  const char **message, GError **err)
{
	char *judged = commit_hook_judge(repo, hook, *message, worded->order.cancel, err);

	if (!judged)
		return false;
	g_ptr_array_add(worded->texts, judged);
	*message = judged;
	return true;
}

bool worded_order_judge(struct worded_order *worded, const struct shadow_repo *repo,
			const char *hook, GError **err)
{
	if (worded->order.squash_message)
		return judge(worded, repo, hook, &worded->order.squash_message, err);
	for (guint i = 0; i < worded->order.count; i++) {
		const char **message = &worded->results[i].message;
		if (*message && !judge(worded, repo, hook, message, err))
			return false;
	}
	return true;
}
