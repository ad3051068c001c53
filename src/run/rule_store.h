/* Where rules are kept: level 1 in the user's own folder, the others on the board. */
#pragma once

#include "board/workspace.h"

/* As rules_merge() gives them. Without a board, its rules are the built-in ones. */
cJSON *rule_store_read(const struct board *board, GError **err);
/* The board's rules alone, which needs no I/O. */
cJSON *rule_store_of_board(const struct board *board);

struct rule_change {
	const char *id;	  /* NULL for a new rule */
	int level;	  /* 0 to keep it */
	const char *text; /* NULL to keep it */
	enum {
		RULE_AS_IT_IS,
		RULE_ENABLE,
		RULE_DISABLE,
		RULE_REMOVE
	} use;
};

/* Changes `t->board`, or saves the user's file. Returns the rule's id, which the caller frees. */
char *rule_store_change(const struct workspace *w, struct transaction *t,
			const struct rule_change *change, GError **err);
