/*
 * An issue as both providers have it, and how a task's fields are written in one. An anchor is a
 * comment in the issue's body that names the task for which the issue was made.
 */
#pragma once

#include "forge/repository.h"
#include "forge/synced_fields.h"

struct issue {
	gint64 number, id, updated;
	char *url, *title, *body;
	char **labels, **assignees;
	char **assignee_ids; /* in the same order, where the provider assigns by id */
	bool closed;
	bool moved, pull_request; /* a task cannot be bound to either */
};

struct issue *issue_copy(const struct issue *issue);
/* Compares what issue_json() stores. */
bool issue_equal(const struct issue *a, const struct issue *b);
void issue_free(struct issue *issue);
AUTOPTR(Issue, issue, issue_free)
cJSON *issue_json(const struct issue *issue);
struct issue *issue_of_json(const cJSON *json);

/* The key of the task that the body's anchor names, or NULL; the caller frees. */
char *issue_anchor(const struct issue *issue);
/* The body for these notes, which issue_read() turns back into them; the caller frees. */
char *issue_body(const struct forge_repository *repository, const char *notes, const char *key);
/* Whether the provider would take a line of the present body for a command. */
bool issue_has_command(const struct forge_repository *repository, const struct issue *issue);

/* An issue may have several assignees or status labels, and these decide which one counts. */
struct issue_hints {
	const struct synced_fields *base, *local;
	const struct synced_fields *sent; /* by a write that may be half done, or NULL */
};
/* Fills the cleared `fields`. Returns the bits of those for which the issue has several labels. */
unsigned issue_read(struct synced_fields *fields, const struct forge_repository *repository,
		    const struct issue *issue, const struct issue_hints *hints);

/* Whether a tag and the label of that name can stand for each other. */
bool issue_is_tag(const struct forge_repository *repository, const char *name);
/* The labels that these fields call for. */
char **issue_labels_for(const struct forge_repository *repository,
			const struct synced_fields *fields);
/* The issue's labels that stand for a status, a priority or a tag. */
char **issue_mapped_labels(const struct forge_repository *repository, const struct issue *issue);
