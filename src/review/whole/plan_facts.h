/* The facts about all of a plan's waiting results, as they would land together. */
#pragma once

#include "plan/check.h"
#include "review/pulls/outlook.h"
#include "review/whole/final_tree.h"
#include "run/plan_set.h"

/* It borrows from the run, so it must not outlive the next reading of the journal. */
struct plan_facts {
	const struct plan_set *plan_set;
	const struct run *run;
	GPtrArray *results, *writers; /* as in plan/whole/waiting.h */
	char *rev;
	char **objections;
	bool for_model; /* the caller sets this if a model will read them */

	/* These are empty if no result changes files. */
	struct final_tree tree;
	struct file_changes *files;
	GHashTable *writer_ids; /* by path: the last task that changes it */
	char **commands;	/* of the checks on the final tree */
	struct checks *checks;	/* those of them that have run on it */
	struct uncommitted uncommitted;
	char *branch;	/* that is checked out; NULL if none is */
	char *lands_on; /* as in struct result_facts */
	struct push_outlook push;
	char *squash_message; /* of the one commit that --squash makes */
};

enum checkout_age {
	CHECKOUT_AS_IT_IS,
	CHECKOUT_AS_LAST_SEEN, /* quick in a project of any size, but without `uncommitted` */
};

/* The plan must have a waiting result. Clear the facts also if this fails. */
bool plan_facts_init(struct plan_facts *facts, const struct plan_set *plan_set,
		     const struct run *run, enum checkout_age age, GError **err);
void plan_facts_clear(struct plan_facts *facts);
AUTOCLEAR(PlanFacts, plan_facts, plan_facts_clear)

/* The check of one of `commands`, or NULL if it has not run on the final tree. */
const struct check *plan_facts_check(const struct plan_facts *facts, const char *command);
/* Whether the task has a report or a change that belongs to what would be accepted. */
bool plan_facts_include(const struct run *run, const struct job *job);

/* The plan's summary, and then each writer's own message. The caller frees. */
char *plan_squash_message(const struct board *board, const struct run *run,
			  const GPtrArray *writers);

/*
 * {id, title, state, rev, tokens, objections: [text], conflict?,
 *  base?, tree?, files: [{path, status, mode, oldMode, added, removed, binary?, task}],
 *  checks, needsPerson, uncommitted, checkedAsCommitted: as in facts.h, but on the final tree,
 *  results: [as in facts.h]: those that wait, in the order in which they land,
 *  reviews: [as in facts.h]: of the reviewers and testers, whatever their state,
 *  tasks: [{id, title, state, reason?}], branch?, landsOn?, message?: for --squash}
 */
cJSON *plan_facts_json(const struct plan_facts *facts);
