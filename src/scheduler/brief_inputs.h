/* Gathers what a job is to be told, and the tree that it starts from. */
#pragma once

#include "git/shadow_repo.h"
#include "run/journal.h"

/* What is needed of the run, copied so that the slow part can go on without it. */
struct briefing_source {
	struct job job;
	const struct plan *plan;
	GArray *dependencies; /* of struct job */
	GArray *pending;      /* of struct job: work that waits in review, and that it is to see */
	const cJSON
		*copy_ignored; /* what its copy gets beside the tree; NULL until that is known */
};

struct briefing_source *briefing_source_new(const struct run *run, const struct job *job);
void briefing_source_free(struct briefing_source *source);
AUTOPTR(BriefingSource, briefing_source, briefing_source_free)

/* `snapshot` with the pending work merged in. */
char *briefing_tree(const struct briefing_source *source, const struct vault *vault,
		    const char *snapshot, GError **err);

struct opening {
	char *system, *brief;
};
void opening_clear(struct opening *opening);
AUTOCLEAR(Opening, opening, opening_clear)

/* The two messages that a conversation starts with: as they were sent, or as they would be now. */
bool briefing_opening(const struct briefing_source *source, const struct vault *vault,
		      const char *tree, const char *memory, struct opening *opening, GError **err);
/* Keeps them beside the conversation, so that they stay the same. */
bool briefing_keep(const struct opening *opening, const char *memory, GError **err);
/* A rough size of the first request, without reading anything. */
gint64 briefing_estimate(const struct config *config, const struct job *job);
