/* Keeps the masks of secrets (see base/mask.h) out of the files that workers write. */
#pragma once

#include "worker/worker.h"

/*
 * Turns the placeholders in `text`, which a model wrote for a file that now holds `before`, back
 * into their values. Only a value that the project's files hold is turned back, since a model must
 * not get hold of any other. It fails, in words for the model, on any other placeholder.
 */
bool unmask_text(const struct worker_context *work, struct span before, GString *text,
		 GError **err);

/*
 * Whether a file's change from `before` to `after` writes a mask: it adds a placeholder, or it adds
 * "[secret" while a secret's value goes. Any other "[secret]" is the file's own text.
 */
bool unmask_change_has_mask(const struct config *config, struct span before, struct span after);

/* The files whose change from the tree `base` to `tree` writes a mask, or NULL on failure. */
char **unmask_find_masked(const struct shadow_repo *repo, const char *base, const char *tree,
			  GError **err);
