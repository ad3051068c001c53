/* Proposes checks for a project, from the table in checks.yaml and from its pre-commit hook. */
#pragma once

/* The list may be empty. The caller frees. */
char **check_proposal(const char *root);
/* Only the commands that run its tests. */
char **check_proposal_of_tests(const char *root);
