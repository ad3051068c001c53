/*
 * Finds which items of three versions of a list are the same task, plan or rule, and gives each one
 * id. An item is known by its first id and the time of its creation, so it is also found where one
 * side has renumbered it.
 */
#pragma once

#include "board/task.h"

enum version {
	VERSION_BASE,
	VERSION_OURS,
	VERSION_THEIRS,
};
#define VERSION_COUNT 3

enum list_kind {
	LIST_TASKS,
	LIST_PLANS,
	LIST_RULES,
};
#define LIST_COUNT 3

struct list_form {
	const char *member;  /* of the board */
	char letter;	     /* of its ids */
	const char *label;   /* the member by which a person knows an item */
	gint64 first_number; /* lower ids are built in, and mean the same everywhere */
};
extern const struct list_form list_forms[LIST_COUNT];
/* The list to which an id belongs, by its letter. */
enum list_kind list_kind_of(const char *id);

/* One item as one version has it. */
struct list_item {
	struct span text;
	char *id; /* NULL if it has none, or is set aside */
	char **former_ids;
	char *created_at, *label; /* never NULL */
	struct match *match;
};

/* One task, plan or rule. */
struct match {
	char *key;
	const struct list_item *in[VERSION_COUNT]; /* NULL where a version lacks it */
	bool stays;
	bool removed_as_copy; /* see copies.h */
	char *id;	      /* after matching_assign_ids(), if it stays */
	const char *lost_id;  /* the id that it had to give up there, or NULL */
	GString *merged;      /* its text, once that is made */
};

struct matching {
	const struct list_form *form;
	GPtrArray *items[VERSION_COUNT];
	GHashTable *by_id[VERSION_COUNT]; /* of items */
	GPtrArray *matches;
	GHashTable *taken;  /* the ids of the matches that stay */
	gint64 last_number; /* new ids exceed it */
};

/* Call these in this order, and set each match's `stays` before the ids are assigned. */
void matching_init(struct matching *matching, enum list_kind kind);
/* `id` is NULL for an item that has none. */
const struct list_item *matching_add(struct matching *matching, enum version version,
				     struct span text, const char *id);
void matching_match(struct matching *matching);
/* Where two want one id, the older keeps it. */
void matching_assign_ids(struct matching *matching);
void matching_clear(struct matching *matching);

/* The match as our side has it, or else as theirs does; NULL if both have removed it. */
const struct list_item *match_item(const struct match *match);
/* Every id that it has had except its present one, the first one first. The caller frees. */
cJSON *match_former_ids(const struct match *match);
/* Negative if `a` was made before `b`. */
int match_compare_ages(const struct match *a, const struct match *b);
