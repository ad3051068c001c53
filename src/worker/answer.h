/* What a worker hands back at the end of a turn. */
#pragma once

#include "plan/report.h"

enum answer_kind {
	ANSWER_GIVEN,	 /* `text` is what it said last */
	ANSWER_REPORTED, /* `report` is ours: that of a command */
	ANSWER_PAUSED,	 /* at a limit, which `text` names; it can go on */
	ANSWER_OVERFLOW, /* its budget is too small; `text` says by what */
	ANSWER_FAILED,	 /* `text` is the cause */
	ANSWER_CANCELLED,
};

struct answer {
	enum answer_kind kind;
	char *text;
	struct report *report;
	char *boundary;	   /* the one that made a command fail, or NULL */
	bool at_token_cap; /* the limit at which it paused is maxPlanTokens */
};

void answer_set(struct answer *answer, enum answer_kind kind, const char *format, ...)
	G_GNUC_PRINTF(3, 4);
void answer_clear(struct answer *answer);
AUTOCLEAR(Answer, answer, answer_clear)
