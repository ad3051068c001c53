/* The part that pull requests have in `sync`, `run` and `show`. */
#pragma once

#include "ops/ops.h"

/*
 * Polls the workspace's requests once, and adds what is new to the reply's text and, as
 * `pullRequest`, to its JSON. A failure is a notice, and sets the reply's status.
 */
void pulls_sync(const struct session *session, const cJSON *args, struct reply *reply);
/* The same before a scheduler starts. What it has to tell is progress, and nothing fails. */
void pulls_before_run(const struct session *session, struct reply *reply);
/* Adds the card's request, if it has one, to the reply's text and, as `pullRequest`, to its JSON.
 */
void pulls_show(const struct session *session, const struct board *board, const struct task *card,
		struct reply *reply);
