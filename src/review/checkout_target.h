/*
 * The steps of an acceptance whose target is the user's checkout: merging the result with it,
 * verifying the merge, and landing that. accept.c chooses the target, and another kind of target
 * offers these same three functions. Each takes the shadow repository's lock by itself.
 */
#pragma once

#include "review/order.h"

/* The order has a message. `conflicts` is set if the cause of a failure is that the merge does. */
bool checkout_target_land(struct open_plan *open_plan, const struct acceptance_order *order,
			  bool *conflicts, GError **err);
/* Lands the reverse of what the job has landed. */
bool checkout_target_undo(struct open_plan *open_plan, const char *id, GError **err);
/* Finishes the job's landing that was cut off. False if that fails, or another has finished it. */
bool checkout_target_resume(struct open_plan *open_plan, const char *id);
