/* Where accepted work goes. */
#pragma once

#include "review/target/planned.h"

#define WITH_UNPUSHED "--with-unpushed"
#define PR_PUSHES_THERE "--pr pushes it there"

/* What a person said. A zeroed one leaves all to the defaults. */
struct target_wish {
	bool checkout;
	const char *branch;
	const char *base;   /* a ref to cut the branch from; it asks for a branch */
	bool pull;	    /* see pulls/acceptance.h */
	bool with_unpushed; /* their own commits that origin lacks may be pushed with it */
};
/* From the arguments of `accept`, from which it borrows. */
struct target_wish target_wish_from_json(const cJSON *args);

struct chosen_target {
	struct landing_target target;
	char *branch, *start; /* what `target` points to */
};
void chosen_target_clear(struct chosen_target *chosen);
AUTOCLEAR(ChosenTarget, chosen_target, chosen_target_clear)

/*
 * Without a wish, work that stands on a branch of its own plan goes to that branch, and other work
 * where `land` says. A new branch is cut from the one that the work stands on, if there is one. A
 * NULL job stands for the whole plan. Do not hold the shadow repository's lock.
 */
bool target_choose(struct chosen_target *chosen, const struct workspace *workspace,
		   const struct run *run, const struct job *job, const struct target_wish *wish,
		   GError **err);
/* The usual name of a branch for a task or a plan, such as "dsh/t-3-fix-login". The caller frees.
 */
char *target_branch_name(const char *id, const char *title);
/* That name for the job, or with NULL for the plan. */
char *target_usual_branch(const struct run *run, const struct job *job);
/* The branch that target_choose() gives without a wish, or NULL for the checkout. The caller frees.
 */
char *target_default_branch(const struct workspace *workspace, const struct run *run,
			    const struct job *job);

/* Refuses to land work without accepted work that it stands on and that is only on a branch. */
bool target_check_dependencies(const struct shadow_repo *repo, const struct run *run,
			       const struct acceptance_order *order,
			       const struct planned_landing *planned, GError **err);
/*
 * After a conflict with the target: whether a further round would meet it too. It would not if its
 * copy is made from other files than the target's. Do not hold the shadow repository's lock.
 */
bool target_conflict_is_for_worker(const struct shadow_repo *repo, const struct run *run,
				   const struct acceptance_order *order,
				   const struct planned_landing *planned);
