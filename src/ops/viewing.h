/* What a session has been shown of a result or a plan; see run/shown.h. */
#pragma once

#include "ops/ops.h"
#include "plan/run.h"
#include "run/shown.h"

/* `id` is that of a task in `run`, or the run's own. The result borrows from the arguments. */
struct viewing viewing_of(const struct session *session, const struct run *run, const char *id);
/* Whether a person has typed the command and reads its answer. A script may do neither. */
bool viewing_is_by_person(const struct session *session);
/* Notes that the session was shown `rev`, unless it is a model's. */
void viewing_note(const struct session *session, const struct run *run, const char *id,
		  const char *rev);
