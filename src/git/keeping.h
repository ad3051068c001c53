/* shadow_keep() on a thread, so that other work need not wait for the disk. */
#pragma once

#include "git/shadow_repo.h"

struct keeping;

struct keeping *keeping_start(const struct shadow_repo *repo, const char *name, const char *base,
			      const char *tree);
/* Waits until the work is saved, and frees `keeping`. */
bool keeping_finish(struct keeping *keeping, GError **err);
