/*
 * The user's history as copies see it: the objects that HEAD and the tags in its history reach, and
 * no others. They are kept as packs in the state folder, which are brought up to date when a copy
 * needs them. A copy holds hard links to the packs, so later updates do not disturb it. Secrets
 * that HEAD no longer has are not in the packs; see withheld/withhold.h.
 *
 * Nothing is fetched, so a copy lacks what a shallow or partial clone lacks. A workspace that is
 * not committed gives one commit and no history. Git in a copy does not notice changes to a file
 * that one of the user's filters converts, but the result has them.
 */
#pragma once

#include "git/shadow_repo.h"

#define HISTORY_FOLDER "history" /* in the state folder */

/* Every copy's .git/config starts with this. */
#define COPY_GIT_CONFIG "[user]\n\tname = worker\n\temail = worker@localhost\n[gc]\n\tauto = 0\n"

/* What a copy was given. */
struct history {
	char *tree;	   /* HEAD's, or NULL before the branch's first commit */
	GString *entries;  /* the output of `git ls-tree -r -z HEAD` */
	GString *filtered; /* the tracked paths that one of the user's filters converts */
	bool is_sha1;
};
void history_clear(struct history *history);
AUTOCLEAR(History, history, history_clear)

/* Whether the workspace is in a repository. Below its top, see history_folder.h. */
bool history_is_available(const struct shadow_repo *repo);

struct history_target {
	const char *git_dir; /* takes HEAD, the branch, the tags and a configuration */
	const char *objects; /* takes the packs, in OBJECTS/pack */
	const char *head;    /* a commit that stands in for the checkout's HEAD, or NULL */
};
/* Any thread or process may call this. It never writes to the user's repository or fetches. */
bool history_share(const struct shadow_repo *repo, const struct history_target *target,
		   const struct event *cancel, struct history *history, GError **err);

/* Returns the path of a withheld secret whose id is in `text`, or NULL. The caller frees. */
char *history_find_withheld(const struct workspace *workspace, const char *text);

/* Removes it unless it is being used. The next copy makes it again. */
void history_remove(const struct workspace *workspace);
