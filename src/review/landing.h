/*
 * The records of a landing, which every target writes in the same way:
 *
 *	landing_reserve(), landing_keep_trees(), landing_begin(),
 *	the change itself, then landing_end() or landing_give_up()
 *
 * The first record comes before anything is touched, so a landing that was cut off can be finished
 * later. Hold the shadow repository's lock throughout. `id` is any job of the landing.
 */
#pragma once

#include "git/commit_object.h"
#include "run/plan_set.h"

/*
 * The code of an error in landing_domain(): the target has the change, but the journal could not
 * be told. The message says what was done, and resuming the landing completes it.
 */
#define LANDING_UNRECORDED 1
GQuark landing_domain(void);

/*
 * Sets room aside in the state folder for what must be written once the target has changed.
 * Closing the result gives the room back.
 */
int landing_reserve(const struct workspace *workspace, GError **err);
/* Gives its trees a ref, because undo and recovery need them. */
bool landing_keep_trees(const struct landing *landing, const struct shadow_repo *repo,
			const struct run *run, GError **err);
/* Fails unless each job in `seen` still waits with the same result. An undo passes NULL. */
bool landing_begin(struct open_plan *open_plan, const GPtrArray *seen,
		   const struct landing *landing, GError **err);
bool landing_end(struct open_plan *open_plan, const char *id, const char *reason, GError **err);
/* Records that nothing has landed, and passes on `cause`, which it takes. It returns false. */
bool landing_give_up(struct open_plan *open_plan, const char *id, GError *cause, GError **err);

/* Its commits, as struct commit_step. A result that changes nothing gets none. */
GArray *landing_commits(const struct landing *landing);
/* The caller frees. */
char *landing_revert_message(const struct landing *landed);
/* The start of the landing that undoes `landed`, from which it borrows. It has no trees yet. */
struct landing landing_reverse(const struct landing *landed, const char *message);
