/* Who asks for something. Each may do all that those before it may. */
#pragma once

enum actor {
	ACTOR_MODEL,  /* through a tool */
	ACTOR_SCRIPT, /* a command without a terminal */
	ACTOR_PERSON,
};
