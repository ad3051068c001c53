/* The checks of `doctor`. A check is one function and one row in doctor.c. */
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
void doctor_check_agents(const struct checkup *checkup);
void doctor_check_models(const struct checkup *checkup);
/* Runs every check into the reply. */
void doctor_examine(const struct session *session, struct reply *reply);
