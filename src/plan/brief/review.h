/* The part of a brief that says what a reviewer or an advisor is to judge. No I/O. */
#pragma once

#include "plan/brief/writer.h"
#include "plan/result.h"

#define REVIEW_DIFF_IN_BRIEF 12000		 /* bytes */
#define REVIEW_DIFF_FILE ".dshboard-review.diff" /* in the copy, if the diff is longer */

struct review_brief {
	const struct job *judge;
	const GArray *judged;		  /* of struct job: those whose work it judges */
	const struct job *planner;	  /* or NULL */
	const char *diff;		  /* of all that work, whole; may be NULL */
	const struct file_changes *files; /* the same by file; may be NULL */
	gint64 budget;			  /* the judge's, in tokens; 0 if it has none */
};

void review_brief_write(struct brief_writer *writer, const struct review_brief *review);
/* Whether any task that is judged has criteria. */
bool review_brief_has_criteria(const struct review_brief *review);
