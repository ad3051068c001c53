/*
 * Which state folder is a workspace's.
 *
 * A state folder is named after its workspace's path, and its file "owner" records the identity
 * of the workspace's folder. When another folder has taken that path, the state is set aside under
 * a new name; it is never deleted. A link for each identity, beside the state folders, leads a
 * workspace that was renamed to its state. A copy has another identity, so it inherits nothing.
 * predecessor.h deals with a new project in the same folder.
 */
#pragma once

#include "base/identity.h"
#include "board/journal_name.h"

/* A workspace, as far as its state goes. */
struct state_owner {
	const char *state, *root;
	struct identity identity;
	const char *board;	    /* the path of its board, or NULL */
	struct identity repository; /* of the .git in `root`; all zero if there is none */
};

/* The state folder for a real path; the caller frees these three. */
char *state_folder(const char *root);
/* The folders of a board, by its real path: for its history, and for its sync. */
char *state_board_folder(const char *state, const char *board);
char *state_sync_folder(const char *state, const char *board);

enum state_fit {
	STATE_FITS,
	STATE_ABSENT,	 /* there is none yet; call state_settle() once there may be */
	STATE_UNSETTLED, /* use nothing in it before state_settle() */
};

/* A few system calls. It needs no `board`. */
enum state_fit state_check(const struct state_owner *owner);
/* Sets aside another's state, brings in the owner's from its earlier path, and records the owner.
 */
bool state_settle(const struct state_owner *owner, GError **err);

/* State that may have lost its workspace. */
struct stray_state {
	char *folder;
	char *root; /* where its workspace was; NULL if that is not known */
};

/* Of struct stray_state. Of those that one path has left, the latest comes last. */
GPtrArray *state_strays(const struct state_owner *owner);
/* Makes a stray the owner's. `aside` takes the new path of the state that it had, if any. */
bool state_adopt(const struct state_owner *owner, const char *folder, char **aside, GError **err);
/* Whether the workspace that owns this state was at `root` before. */
bool state_was_at(const char *state, const char *root);
