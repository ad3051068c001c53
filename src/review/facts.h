/* The facts about a job's last result, with the worker's claims held against what we saw. */
#pragma once

#include "plan/result.h"
#include "review/pulls/outlook.h"
#include "run/plan_set.h"

/* It borrows from the run, so it must not outlive the next reading of the journal. */
struct result_facts {
	const struct run *run;
	const struct job *job;
	const struct job *advisor; /* of this very result, or NULL */
	GPtrArray *reviewers;	   /* the reviewers and testers that depend on the job */
	char *rev;
	bool for_model; /* the caller sets this if a model will read them */

	/* These are NULL for a result without a tree. */
	char *branch;	/* that is checked out; NULL if none is */
	char *lands_on; /* the branch that a plain acceptance commits to instead, or NULL */
	struct push_outlook push;
	const char *approved_on; /* the branch at the approval, if that was another */
	char *message;		 /* of the commit */

	const char *root;
	GHashTable *claimed, *changed; /* sets of paths; `changed` may be NULL */
};

/* The job must have a result. */
void facts_init(struct result_facts *facts, const struct plan_set *plan_set, const struct run *run,
		const struct job *job);
void facts_clear(struct result_facts *facts);
AUTOCLEAR(ResultFacts, result_facts, facts_clear)

/* Whether the report names a changed file. A command has no report, so it claims them all. */
bool facts_is_claimed(const struct result_facts *facts, const char *path);
bool facts_is_outside(const struct result_facts *facts, const char *path);
/* Whether a path, as the report spells it, is among the changes. */
bool facts_is_changed(const struct result_facts *facts, const char *reported);
/* Returns the report of a reviewer or an advisor once it has ended, else NULL. `job` may be NULL.
 */
const struct report *finished_report(const struct job *job);

/*
 * {id, title, plan, state, reason?, rev, round, tokens, report,
 *  boundary?: the one that made its `run` command fail,
 *  criteria: [{text, claim?: {pass, evidence}, advice?: {pass, evidence}}],
 *  checks: [{command, pass?, outcome?, output?, project?, boundary?, passedBefore?,
 *            newTestsPassedBefore?, oldTestsPass?}]: without `pass` it has not run on this tree,
 *  needsPerson: [{cause, text}],
 *  uncommitted: [path], uncommittedCount?: the user's files that were in the checked tree,
 *  checkedAsCommitted: [path]: the files whose edits were not, because those add a secret,
 *  tree?, files: [{path, status, mode, oldMode, added, removed, binary?, claimed, outside,
 *                  renamed?: {from, added, removed}}]: the old name has an item too,
 *  claimedOnly: [path], ignored: [path], artifacts: [{path, changed}],
 *  reviews: [{id, title, state, report?}]: of the reviewers and testers that depend on it,
 *  advice?: {state, reason?, report?}, branch?, landsOn?, approvedOn?: the branch then, if it
 * differs, message?, notes: [what was said to it, oldest first]}
 */
cJSON *facts_json(const struct result_facts *facts);
