/* The project's checks: the commands that run on the result of every writer. */
#pragma once

#include "board/workspace.h"

enum checks_source {
	CHECKS_CONFIGURED, /* the key `verify` */
	CHECKS_REMEMBERED, /* a person chose them at an earlier approval */
	CHECKS_PROPOSED,   /* nobody has agreed to them yet */
};

struct project_checks {
	char **commands; /* may be empty */
	enum checks_source source;
};

/* Those of the configuration, or else those that were remembered, or else a proposal. */
struct project_checks project_checks_find(const struct workspace *workspace);
void project_checks_clear(struct project_checks *checks);
AUTOCLEAR(ProjectChecks, project_checks, project_checks_clear)

/* The same without a proposal, so the list may be empty. The caller frees. */
char **project_checks_agreed(const struct workspace *workspace);
/* Those of the configuration, which the caller frees, or NULL if it has no `verify`. */
char **project_checks_configured(const struct config *config);
/* Keeps a person's choice, even an empty one, unless the configuration decides. */
bool project_checks_remember(const struct workspace *workspace, const char *const *commands,
			     GError **err);
