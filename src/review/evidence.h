/* All that a person weighs before accepting a result, with claims set beside what we saw. */
#pragma once

#include "run/plan_set.h"

/*
 * {id, title, plan, state, reason?, rev, round, tokens, report,
 *  criteria: [{text, claim?: {pass, evidence}, advice?: {pass, evidence}}],
 *  checks: [{command, pass?, outcome?, output?}]: ours; without `pass` it has not run on this tree,
 *  uncommitted: [path], uncommittedCount?: the user's files that were in the checked tree,
 *  tree?, files: [{path, status, mode, oldMode, added, removed, binary?, claimed, outside}],
 *  claimedOnly: [path], ignored: [path], artifacts: [{path, changed}],
 *  reviews: [{id, title, state, report?}]: of the reviewers and testers that depend on it,
 *  advice?: {state, reason?, report?}, branch?, approvedOn?: the branch then, if it differs,
 *  message?, notes: [what was said to it, oldest first]}
 */
cJSON *evidence_gather(const struct plan_set *plan_set, const struct run *run,
		       const struct job *job);
/* The same as text; not cleaned. */
void evidence_describe(GString *out, const cJSON *evidence);
