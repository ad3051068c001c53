/*
 * Landing on a branch, which touches neither the checkout nor its index. A new branch is cut from
 * the target's `start`. One that exists is added to only if its tip is a commit that we landed
 * there, or is `start` itself. The branch must not be checked out anywhere.
 *
 * An undo moves the branch back, or deletes it. If another ref has the commits too, as after a
 * push, or more has landed since, it adds a commit that reverts them.
 */
#pragma once

#include "review/target/planned.h"

extern const struct target_steps branch_target;
