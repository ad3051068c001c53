/* The evidence of a whole plan: what would land, the checks on that, and each task's own part. */
#pragma once

#include "review/evidence.h"
#include "review/whole/plan_facts.h"

const struct evidence *plan_evidence_new(const struct plan_facts *facts);
