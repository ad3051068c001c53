/*
 * The repository's commit-msg hook. It runs in the sandbox, without the network, on the user's own
 * files as they are before anything lands. It can change nothing but the message.
 */
#pragma once

#include "git/shadow_repo.h"

/* The message of a refusal holds these words. */
#define COMMIT_HOOK_REFUSED "the commit-msg hook refused"

/* Its path, by core.hooksPath if that is set, which the caller frees. NULL if git would run none.
 */
char *commit_hook_find(const struct shadow_repo *repo);
/*
 * Returns the message as the hook leaves it, which the caller frees. The error of a refusal holds
 * the hook's words. It may take long, so hold no lock.
 */
char *commit_hook_judge(const struct shadow_repo *repo, const char *hook, const char *message,
			const struct event *cancel, GError **err);
