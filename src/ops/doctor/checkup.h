/* What each check of `doctor` is given, and how it reports what it finds. */
#pragma once

#include "ops/handlers.h"

enum checkup_result {
	VERDICT_OK,
	VERDICT_WARNING,
	VERDICT_PROBLEM, /* makes the exit status 1 */
};

struct checkup {
	const struct session *session;
	const struct board *board; /* NULL if it cannot be read */
	const GError *damage;	   /* why not */
	const char *check;	   /* the name of the one that is running */
	struct reply *reply;
};

void checkup_report(const struct checkup *checkup, enum checkup_result verdict, const char *format,
		    ...) G_GNUC_PRINTF(3, 4);
