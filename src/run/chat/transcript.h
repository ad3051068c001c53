/* Chat's conversation as text, for a planner. It comes from the journal, whoever the worker is. */
#pragma once

#include "plan/result.h"

/* What was said and answered in the job's conversation, or the end of that. NULL if nothing was. */
char *transcript_of(const struct job *chat);
