/* A copy of an order that owns its commits' messages, so that they can be filled in and judged. */
#pragma once

#include "git/shadow_repo.h"
#include "review/order.h"

struct worded_order {
	struct acceptance_order order;
	struct ordered_result *results; /* those of `order` */
	GPtrArray *texts;
};

struct worded_order worded_order_copy(const struct acceptance_order *order);
void worded_order_clear(struct worded_order *worded);
AUTOCLEAR(WordedOrder, worded_order, worded_order_clear)

/* It takes `message`, which is NULL for a result that gets no commit. */
void worded_order_set(struct worded_order *worded, guint place, char *message);
/* Puts each commit's message to the hook, and keeps what that makes of it; see commit_hook.h. */
bool worded_order_judge(struct worded_order *worded, const struct shadow_repo *repo,
			const char *hook, GError **err);
