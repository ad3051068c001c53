/* Decides whether a plan may be approved, and records the approval. Call cards_sync() afterwards.
 */
#pragma once

#include "plan/ready.h"
#include "run/plan_set.h"

enum approver {
	APPROVED_BY_PERSON,
	APPROVED_EDIT,	    /* a person's edit of an approved plan; its terms stay */
	APPROVED_BY_POLICY, /* refused with ERR_WAITING unless it needs no person */
};

struct approval {
	enum approver by;
	enum consent consent;
	const char *rev;		   /* of the content that was shown, or NULL */
	const cJSON *preparation;	   /* the person's own choices, as in run/preparation.h */
	const char *const *project_checks; /* a person's choice, or NULL for those agreed before */
};

bool decide_approve(struct plan_set *plan_set, struct open_plan *open_plan,
		    const struct approval *approval, GError **err);
/* What a person's approval would use; see preparation_propose(). */
cJSON *decide_preparation(const struct workspace *workspace, const struct plan *plan);
