/* The three-way merge of a task and its issue, field by field. No I/O. */
#pragma once

#include "sync/issue.h"

/* What we set out to write, where the base does not show yet how much of it arrived. */
struct attempt {
	struct card sent;   /* as marks */
	unsigned confirmed; /* texts that the server took, perhaps after tidying them */
};

struct merge {
	struct card local, remote;
	struct card result; /* what both should have */
	struct card base;   /* the marks to keep for the next merge */
	/* Bits of fields. A conflict is also in one of the first two, which tells who won. */
	unsigned incoming, outgoing, conflicts;
};

struct merge_input {
	const struct site *site;
	const struct task *task;
	const struct issue *issue;
	const struct card *base;
	const struct attempt *attempt; /* or NULL */
};

void merge_run(struct merge *merge, const struct merge_input *input);
void merge_clear(struct merge *merge);
AUTOCLEAR(Merge, merge, merge_clear)

/* The incoming fields, for edit_change(). */
cJSON *merge_edits(const struct merge *merge);
/* The values that lost a conflict, by field name. */
cJSON *merge_losers(const struct merge *merge);
