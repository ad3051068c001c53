/* The operation `setup`; its row is in setup.c. */
#pragma once

#include "ops/ops.h"

bool connect_run(const struct session *session, const cJSON *args, struct reply *reply,
		 GError **err);
