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
	char **outside;	      /* the changed paths that its scopes do not cover; never NULL */
	char *refusal;	      /* why the gate does not allow these changes, or NULL */
	bool has_failed_check;
};

const struct evidence *evidence_new(const struct result_facts *facts);
/* Both accept NULL. */
const struct evidence *evidence_ref(const struct evidence *evidence);
void evidence_unref(const struct evidence *evidence);
