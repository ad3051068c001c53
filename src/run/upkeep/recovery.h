/* Clearing up after a scheduler that died. */
#pragma once

#include "run/plan_set.h"

/* The reason of a command that may have had effects outside its copy, so that a person decides. */
#define RECOVERY_CUT_OFF "interrupted; it had the network, so it runs again only when resumed"

/* For one who has just taken the scheduler lock: whatever is recorded as running is dead. */
bool recovery_interrupt(struct open_plan *open_plan, GError **err);
/*
 * If a scheduler has gone without bringing the cards in line, does that and the above, so that
 * nothing is shown or treated as running. It also adds the step of an acceptance whose process
 * died before that. Otherwise it costs a few system calls.
 */
void recovery_catch_up(const struct workspace *w);
