/*
 * A message as a line of a conversation's file. The form resembles that of chat completions, but it
 * is ours: it must stay readable, whatever becomes of that wire format.
 */
#pragma once

#include "model/message.h"

/* The line, without a line feed. The caller frees. */
char *stored_message_print(const struct message *message);
/* NULL if the line is not a message. */
struct message *stored_message_parse(struct span line);
