/* Landing in the user's checkout: its files change, and are committed to the branch that it has. */
#pragma once

#include "review/target/planned.h"

extern const struct target_steps checkout_target;
