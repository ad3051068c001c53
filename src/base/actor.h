/* Who asks for something. */
#pragma once

#include <stdbool.h>

enum actor {
	ACTOR_MODEL,  /* through a tool */
	ACTOR_SCRIPT, /* a command without a terminal */
	ACTOR_PERSON,
};

/* A person may do all that a script may, and a script all that a model may. */
static inline bool actor_has_rights_of(enum actor actor, enum actor other)
{
	return actor == other || actor == ACTOR_PERSON || other == ACTOR_MODEL;
}
