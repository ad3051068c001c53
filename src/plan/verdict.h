/* Decides from a report and our own checks in which state a task's attempt ends. */
#pragma once

#include "config/config.h"
#include "plan/check.h"
#include "plan/report.h"
#include "plan/run.h"

struct verdict {
	enum state state;
	char *reason; /* the caller frees */
	bool lands;   /* it waits in review only until we have brought it in */
};

/* `report` and `checks` may be NULL. */
struct verdict report_judge(const struct task_spec *spec, const struct report *report,
			    const struct checks *checks, enum acceptance policy);
