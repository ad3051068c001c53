/* What is added to the network of a plan's tasks before a person sees it. */
#pragma once

#include "board/workspace.h"
#include "plan/plan.h"

/* Both take `plan`, which may be NULL, and return it or a changed one. They may fail at a limit. */

/* Names the hosts for which "registries" stands; see registry_hosts.h. */
struct plan *plan_with_registries(struct plan *plan, const struct workspace *workspace,
				  GError **err);
/* Gives every task the configuration's `services`, so they count wherever its own would. */
struct plan *plan_with_services(struct plan *plan, const struct config *config, GError **err);
