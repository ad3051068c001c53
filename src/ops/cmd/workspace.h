/* What other operations tell a person about the workspace's state. */
#pragma once

#include "ops/ops.h"

/* Adds a notice that names `adopt`, if the plans on the board have their journals elsewhere. */
void workspace_offer_adoption(const struct workspace *workspace, struct reply *reply);
