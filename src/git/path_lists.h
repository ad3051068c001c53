/* The lists of items that one snapshot leaves for the next, as files in the shadow repository. */
#pragma once

#include "git/shadow_repo.h"

/* A list that was never saved is empty. The caller frees. */
GString *path_list_read(const struct shadow_repo *repo, const char *name);
bool path_list_save(const struct shadow_repo *repo, const char *name, const GString *list,
		    GError **err);
