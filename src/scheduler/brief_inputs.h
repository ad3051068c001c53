/* Gathers what a job is to be told, and the tree that it starts from. */
#pragma once

#include "git/shadow_repo.h"
#include "run/journal.h"

/* What is needed of the run, copied so that the slow part can go on without it. */
struct job_snapshot {
	struct job job;
	const struct plan *plan;
	GArray *dependencies; /* of struct job */
	GArray *pending;      /* of struct job: work that waits in review, and that it is to see */
	char *const *copy_ignored; /* what its copy gets beside the tree, or NULL */
};

struct job_snapshot *job_snapshot_new(const struct run *run, const struct job *job);
void job_snapshot_free(struct job_snapshot *source);
AUTOPTR(JobSnapshot, job_snapshot, job_snapshot_free)

/* `snapshot` with the pending work merged in. */
char *brief_tree(const struct job_snapshot *source, const struct shadow_repo *repo,
		 const char *snapshot, GError **err);

struct initial_messages {
	char *system, *brief;
};
void initial_messages_clear(struct initial_messages *initial);
AUTOCLEAR(InitialMessages, initial_messages, initial_messages_clear)

/* The two messages that a conversation starts with: as they were sent, or as they would be now. */
bool brief_initial_messages(const struct job_snapshot *source, const struct shadow_repo *repo,
			    const char *tree, const char *conversation_path,
			    struct initial_messages *initial, GError **err);
/* Keeps them beside the conversation, so that they stay the same. */
bool brief_keep_messages(const struct initial_messages *initial, const char *conversation_path,
			 GError **err);
/* A rough size of the first request, without reading anything. */
gint64 brief_estimate(const struct config *config, const struct job *job);
