/* The operations that list what needs a person, and that have a worker resolve a conflict. */
#pragma once

#include "ops/ops.h"

bool inbox_list(const struct session *session, const cJSON *args, struct reply *reply,
		GError **err);
bool inbox_merge(const struct session *session, const cJSON *args, struct reply *reply,
		 GError **err);
