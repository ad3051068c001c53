/* The operations that read tasks, and what a front end needs to search and show them itself. */
#pragma once

#include "board/search.h"
#include "ops/ops.h"

bool tasks_list(const struct session *session, const cJSON *args, struct reply *reply,
		GError **err);
bool tasks_show(const struct session *session, const cJSON *args, struct reply *reply,
		GError **err);
bool tasks_history(const struct session *session, const cJSON *args, struct reply *reply,
		   GError **err);

/* It borrows from both. */
struct search_context tasks_search_context(const struct workspace *workspace,
					   const struct board *board);
