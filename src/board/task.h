/*
 * A task as parsed from its row. It never changes and is reference-counted, so any thread may read
 * it.
 */
#pragma once

#include "base/json.h"
#include "base/json_same.h"

#include <stdatomic.h>

enum status {
	STATUS_TODO,
	STATUS_IN_PROGRESS,
	STATUS_BLOCKED,
	STATUS_DONE,
};
#define STATUS_COUNT 4

enum priority {
	PRIORITY_P0,
	PRIORITY_P1,
	PRIORITY_P2,
	PRIORITY_P3,
};
#define PRIORITY_COUNT 4

/* The names, such as "in_progress", "In Progress" and "P1", by enum value. Each ends with NULL. */
extern const char *const status_names[], *const status_titles[], *const priority_names[];

/* These also accept the spellings of other tools. They return -1 for an unknown word. */
int status_of(struct span word);
int priority_of(struct span word);
/* These do the same for a checked JSON value. */
int status_of_json(struct span value);
int priority_of_json(struct span value);
/* These do the same, but fail with an error that lists the valid values. */
bool status_parse(const char *word, enum status *status, GError **err);
bool priority_parse(const char *word, enum priority *priority, GError **err);

/* The member of a task, plan or rule with the ids that merges took from it, the first one first. */
#define FORMER_IDS "formerIds"
#define FIRST_RULE_NUMBER 7 /* after the built-in rules */

struct task {
	char *id, *title, *notes;		 /* never NULL */
	char **tags, **depends_on, **former_ids; /* never NULL */
	char *assignee, *created_at, *updated_at, *done_at, *created_by, *session_id;
	char *plan;		/* the id of its plan, or NULL */
	char *parent;		/* the id of the task that it is a subtask of, or NULL */
	char *due, *defer;	/* "2027-03-05", any other text that is no date, or NULL */
	int due_day, defer_day; /* the same as in details/day.h */
	enum status status;
	enum priority priority;
	double order;
	char *comments; /* JSON for details/comments.h, or NULL */
	char *remote;	/* JSON, or NULL */
	char *extra;	/* a JSON object of all other members, plan fields among them, or NULL */
	char *rev;

	atomic_int refs;
	_Atomic(char *) folded;
};

/* `row` is a checked JSON object. A member that is missing or invalid gets a default. */
struct task *task_read(struct span row, const char *id);
/*
 * These read one value as task_read() does: a name or NULL, an id or NULL, a list, and a list of
 * ids. The caller frees the result.
 */
char *task_read_name(struct span value);
char *task_read_id(struct span value);
char **task_read_list(struct span value);
char **task_read_dependencies(struct span value);
/* The ids of tasks, plans or rules in a value, as id_normal() gives them for that letter. */
char **task_read_ids(struct span value, char letter);
const struct task *task_ref(const struct task *task);
void task_unref(const struct task *task);

/* The title, notes and tags as text_fold() gives them; made on first use. */
const char *task_folded(const struct task *task);
/* One line of JSON with our own spellings, every other member as it is, and `rev`. */
void task_append_json(GString *out, const struct task *task);
cJSON *task_json(const struct task *task);

/* "3", "t-3", "t3" and "#3" give "T-3" for the letter 'T'; other ids stay. The caller frees. */
char *id_normal(const char *id, char letter);
/* Returns the number in any of those spellings, or 0 for another id. */
gint64 id_number(struct span id, char letter);
