/* Turns the failed jobs and the comments of a pull request into text for its workers. */
#pragma once

#include "review/pulls/session.h"

/*
 * Replaces the request's feedback with what `news` has and no worker has been given. It fetches
 * the logs that are new.
 */
bool feedback_collect(struct pull_session *session, const struct run *run, struct pull *pull,
		      const struct pull_news *news, GError **err);
