/* Gathers what a job is to be told. */
#pragma once

#include "git/shadow_repo.h"
#include "run/journal.h"
#include "scheduler/job_snapshot.h"

struct initial_messages {
	char *system, *brief;
};
void initial_messages_clear(struct initial_messages *initial);
AUTOCLEAR(InitialMessages, initial_messages, initial_messages_clear)

/* The two messages that a conversation starts with: as they were sent, or as they would be now. */
bool brief_initial_messages(struct job_snapshot *source, const struct shadow_repo *repo,
			    const char *tree, const char *conversation_path,
			    struct initial_messages *initial, GError **err);
/* Keeps them beside the conversation, so that they stay the same. */
bool brief_keep_messages(const struct initial_messages *initial, const char *conversation_path,
			 GError **err);
/* A rough size of the first request, without reading anything. */
gint64 brief_estimate(const struct config *config, const struct job *job);
