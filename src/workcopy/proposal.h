/* Proposes which of the paths that git ignores work copies get. A person approves the list. */
#pragma once

#include "git/shadow_repo.h"

/* It owns both lists. */
struct proposal {
	char **kinds;	 /* as in struct ignored_path */
	char **left_out; /* each with its reason, such as ".env (secret)" */
};

struct proposal proposal_make(const struct shadow_repo *repo);
void proposal_clear(struct proposal *proposal);
AUTOCLEAR(Proposal, proposal, proposal_clear)
