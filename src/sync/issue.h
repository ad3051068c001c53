/* An issue as both providers have it, and how a card is written in one. */
#pragma once

#include "sync/card.h"
#include "sync/site.h"

struct issue {
	gint64 number, id, updated;
	char *url, *title, *body;
	char **labels, **assignees;
	char **assignee_ids; /* in the same order, where the provider assigns by id */
	bool closed;
	bool moved, pull_request; /* neither can be bound */
};

void issue_free(struct issue *issue);
AUTOPTR(Issue, issue, issue_free)
cJSON *issue_json(const struct issue *issue);
struct issue *issue_of_json(const cJSON *json);

/* The key of the task that the body's anchor names, or NULL; the caller frees. */
char *issue_anchor(const struct issue *issue);
/* The body for these notes, which issue_read() turns back into them; the caller frees. */
char *issue_body(const struct site *site, const char *notes, const char *key);
/* Whether the provider would take a line of the present body for a command. */
bool issue_has_command(const struct site *site, const struct issue *issue);

/* An issue may have several assignees or status labels, and these decide which one counts. */
struct hints {
	const struct card *base, *local;
	const struct card *sent; /* by a write that may be half done, or NULL */
};
/* Returns the bits of the fields that have a label too many. */
unsigned issue_read(struct card *card, const struct site *site, const struct issue *issue,
		    const struct hints *hints);

/* Whether a tag and the label of that name can stand for each other. */
bool issue_is_tag(const struct site *site, const char *name);
/* The labels that the card asks for, and those of an issue that stand for part of a card. */
char **issue_labels_for(const struct site *site, const struct card *card);
char **issue_mapped_labels(const struct site *site, const struct issue *issue);
