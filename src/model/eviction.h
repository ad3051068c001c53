/* Chooses what to leave out of a conversation that has outgrown its room. It does no I/O. */
#pragma once

#include "model/endpoint.h"
#include "model/sent_history.h"

/*
 * Changes the history's forms so that it fits in `room` tokens, if anything can make it. Any change
 * costs the server its cache from there on, so this frees up to two thirds of the room at once. The
 * system prompt, what a person said and the model's last turn are never dropped.
 */
void eviction_make_room(struct sent_history *history, const struct endpoint *endpoint, gint64 room);
