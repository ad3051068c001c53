/* The worker that hands each turn to an outside agent, over ACP or as a command. */
#pragma once

#include "worker/worker.h"

/* The worker for `work->agent`. */
struct worker *agent_worker_new(struct worker_context *work, GError **err);
