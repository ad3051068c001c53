/* The three-way merge of a task and its issue, field by field. No I/O. */
#pragma once

#include "forge/issue.h"

/* The fields of a write of ours, while the base does not show yet how much of it arrived. */
struct sent_fields {
	struct synced_fields marks;
	unsigned confirmed; /* the bits of the texts that the server took, perhaps tidied */
};

/* The values that lost a conflict. */
struct conflict_values {
	char *lost[SYNCED_VALUE_COUNT]; /* NULL for a field without a conflict */
};

bool conflict_values_empty(const struct conflict_values *values);
void conflict_values_clear(struct conflict_values *values);
AUTOCLEAR(ConflictValues, conflict_values, conflict_values_clear)

struct merge {
	struct synced_fields local, remote;
	struct synced_fields result; /* what both should have */
	struct synced_fields base;   /* the marks to keep for the next merge */
	/* Bits of fields. A conflict is also in one of the first two, which tells who won. */
	unsigned incoming, outgoing, conflicts;
};

struct merge_input {
	const struct forge_repository *repository;
	const struct task *task;
	const struct issue *issue;
	const struct synced_fields *base;
	const struct sent_fields *sent; /* or NULL */
};

void merge_run(struct merge *merge, const struct merge_input *input);
void merge_clear(struct merge *merge);
AUTOCLEAR(Merge, merge, merge_clear)

/* The incoming fields, for edit_change(). */
cJSON *merge_edits(const struct merge *merge);
/* Adds the values that lost this merge's conflicts to `values`. */
void merge_collect_conflicts(const struct merge *merge, struct conflict_values *values);
