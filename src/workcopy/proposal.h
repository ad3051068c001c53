/* Proposes which of the paths that git ignores work copies get. A person approves the list. */
#pragma once

#include "workcopy/ignored_paths.h"

/* It owns both lists. */
struct proposal {
	char **kinds;	 /* as in struct ignored_path */
	char **left_out; /* each with its reason, such as ".env (secret)" */
};

struct proposal proposal_make(const struct shadow_repo *repo);
void proposal_clear(struct proposal *proposal);
AUTOCLEAR(Proposal, proposal, proposal_clear)

/*
 * Whether it is a folder of outputs, whose data is left out. A person who approves a folder that
 * is itself data, and so is never proposed, wants that data.
 */
bool proposal_leaves_out_data_in(const char *root, const struct ignored_path *ignored);
