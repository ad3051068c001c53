/* What a model answers: finding its JSON, reading it as a report, and judging that. */
#pragma once

#include "config/config.h"
#include "plan/run.h"

#define REPORT_UNREADABLE "unreadable" /* a status that only we give */

/*
 * The last <tag>{...}</tag> block; without any such tag, the last bare or fenced object that has
 * `key`. What stands in the model's thinking does not count. The error says why there is none.
 */
cJSON *answer_json(const char *answer, const char *tag, const char *key, GError **err);

/*
 * A report in plain form, at most about `limit` bytes. An answer that cannot be read is kept whole
 * as the summary, with the status "unreadable".
 */
cJSON *report_read(const char *answer, size_t limit);
cJSON *report_new(const char *status, const char *summary);
/* Valid JSON of at most `limit` bytes, with status, blockers and changed files kept first. */
cJSON *report_compact(const cJSON *report, size_t limit);
/* What the worker says of the criterion at `place` among `criteria`, or NULL. */
const cJSON *report_claim(const cJSON *report, const cJSON *criteria, int place);
/* The tokens asked for (0 if it names none) when more context is all it needs; else -1. */
gint64 report_wants_context(const cJSON *report);

/* The first of our own checks that failed, or NULL. */
const cJSON *checks_failed(const cJSON *checks);

struct verdict {
	enum state state;
	char *reason; /* the caller frees */
	bool lands;   /* it waits in review only until we have brought it in */
};

/* `checks` are the results of its verify commands, as [{command, pass, ...}]. */
struct verdict report_judge(const struct task_spec *spec, const cJSON *report, const cJSON *checks,
			    enum acceptance policy);
