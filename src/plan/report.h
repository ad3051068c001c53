/* A report is what a worker says of its own work. report_json.h reads and writes it. */
#pragma once

#include "base/json.h"

enum report_status {
	REPORT_DONE,
	REPORT_COMPLETED, /* one plugin's word for done */
	REPORT_BLOCKED,
	REPORT_FAILED,
	REPORT_NEEDS_MORE_CONTEXT,
	REPORT_APPROVED,
	REPORT_CHANGES_REQUESTED,
	REPORT_UNREADABLE, /* only we give this one; the summary is the whole answer */
};
extern const char *const report_status_names[]; /* NULL-terminated */

enum report_list {
	REPORT_BLOCKERS,
	REPORT_CHANGED_FILES,
	REPORT_FINDINGS,
	REPORT_EVIDENCE,
	REPORT_TESTS,
	REPORT_ARTIFACTS,
	REPORT_NEXT_STEPS,
};
#define REPORT_LIST_COUNT 7

/* What the worker says of one acceptance criterion. */
struct claim {
	char *criterion, *evidence;
	bool passed;
};

/* Something that the worker lacks. */
struct need {
	char *kind; /* the worker's own word, in capitals */
	char *reason;
	bool names_tokens;
	gint64 tokens; /* of context that it asks for, if it `names_tokens` */
};

/* It owns all that it points to. The texts of claims and needs are never NULL. */
struct report {
	enum report_status status;
	char *summary;		/* may be NULL */
	bool cut;		/* it was shortened to fit a limit */
	bool covers_all_rounds; /* the worker says so of a later round's; this is not stored */
	char **lists[REPORT_LIST_COUNT]; /* NULL where empty; read them with report_texts() */
	struct claim *claims;
	struct need *needs;
	guint claim_count, need_count;
};

struct report *report_new(enum report_status status, const char *summary);
void report_free(struct report *report);
AUTOPTR(Report, report, report_free)

/* A NULL-terminated list. It is empty if `report` is NULL. */
const char *const *report_texts(const struct report *report, enum report_list list);
void report_add_text(struct report *report, enum report_list list, const char *text);

/* Whether it tells of work that a later round builds on, and not only of why there is none. */
bool report_describes_work(const struct report *report);
/*
 * Makes the report of a later round describe the whole work, unless it does so already: the summary
 * and the lists of files of the `earlier` one, which may be NULL, come before its own. At most
 * `limit` bytes of that summary are taken.
 */
void report_add_earlier(struct report *report, const struct report *earlier, size_t limit);

/* What it says of the criterion at `place` among `criteria`, or NULL. `report` may be NULL. */
const struct claim *report_claim(const struct report *report, const cJSON *criteria, int place);
/* The tokens asked for (0 if it names none) when more context is all it needs; else -1. */
gint64 report_wants_context(const struct report *report);
