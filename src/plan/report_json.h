/* A report as JSON: as a model writes it, as a journal stores it, and as it is shown or relayed. */
#pragma once

#include "plan/report.h"

/*
 * The report in a model's answer, cut to about `limit` bytes of JSON. An answer that holds none is
 * kept whole as the summary, with REPORT_UNREADABLE.
 */
struct report *report_read(const char *answer, size_t limit);

/* These three give NULL for NULL. A status that is not known is read as REPORT_UNREADABLE. */
struct report *report_from_json(const cJSON *json);
cJSON *report_json(const struct report *report);
cJSON *claim_json(const struct claim *claim);

/* At most `limit` bytes when printed. The status, blockers and changed files are kept first. */
cJSON *report_json_within(const struct report *report, size_t limit);
