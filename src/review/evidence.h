/*
 * All that a person weighs before accepting a result, put into words once for the shell and the
 * result sheet. It never changes and is reference-counted, so it may go to another thread.
 */
#pragma once

#include "review/document.h"
#include "review/facts.h"

struct evidence {
	struct document document;
	char *rev;
	char *tree, *message; /* NULL for a result that changes no files */
	char *lands_on;	      /* as in struct result_facts */
	char **outside;	      /* the changed paths that its scopes do not cover; never NULL */
	char *refusal;	      /* why the gate does not allow these changes, or NULL */
	bool has_failed_check;

	/* These are NULL unless it is the evidence of a whole plan; see whole/plan_evidence.h. */
	char *base;		/* the tree that `tree` is compared with */
	char *objection;	/* the first of whole_objections() */
	GHashTable *writer_ids; /* as in struct plan_facts */
};

const struct evidence *evidence_new(const struct result_facts *facts);
/* Adds the line that says where a result lands. Either branch may be NULL. */
void evidence_add_target(struct doc_section *section, const char *checked_out, const char *lands_on,
			 const struct push_outlook *push);
/* Both accept NULL. */
const struct evidence *evidence_ref(const struct evidence *evidence);
void evidence_unref(const struct evidence *evidence);

/* The parts that a plan's evidence shares. This one has an empty document and nothing else. */
struct evidence *evidence_alloc(void);
/* Adds the report, criteria, checks and changes. `top` takes a command's outcome. */
void evidence_add_work(struct document *document, struct doc_section *top,
		       const struct result_facts *facts);
/* Adds the reasons why the result needs a person, except one that is the job's own reason. */
void evidence_add_concerns(struct doc_section *section, const struct job *job);
void evidence_add_check(struct doc_section *section, const struct check *check, bool for_model);
/* Says which of the user's uncommitted edits the checks ran with, and which without. */
void evidence_add_uncommitted(struct doc_section *section, const struct uncommitted *uncommitted);
