/* Tool calls that arrive as text, because the server did not recognise how its model writes them.
 */
#pragma once

#include "model/message.h"

enum text_calls_outcome {
	TEXT_CALLS_NONE, /* it is an answer; a call that it only quotes does not count */
	TEXT_CALLS_READ,
	TEXT_CALLS_UNREADABLE, /* it tries to call a tool, but it is not certain with what */
};

/*
 * Looks at an answer without calls. With TEXT_CALLS_READ, `*message` is a new message with the
 * calls, whose ids are made from `serial`, and with the text before them. `tools` are those
 * offered.
 */
enum text_calls_outcome text_calls_read(const char *answer, const GPtrArray *tools, guint serial,
					struct message **message);
