/* Lets a sandbox run dshboard itself, wherever it is installed. */
#pragma once

#include "sandbox/sandbox.h"

/* Adds the mounts that it needs, and returns its path in the sandbox. The caller frees. */
char *own_program_show(struct sandbox *sandbox, struct mount_list *mounts);
