/* What a result does to tests, and to the scripts that run them, by the table in checks.yaml. */
#pragma once

#include "git/shadow_repo.h"

/* Two trees to run the checks on. Each is NULL unless the result does what its comment says. */
struct test_changes {
	char *new_tests_on_old_code; /* it adds to tests */
	char *old_tests_on_new_code; /* it changes tests or scripts, or adds to old tests */
	bool only_adds_tests;	     /* so that tree just lacks the new tests */
	bool loses_tests; /* it removes source code with its tests, so the old ones cannot be run */
};

/*
 * Compares two trees of the shadow repository. A new file that one of `commands` names stays among
 * the old tests, since that command could not run without it.
 */
bool test_changes_find(struct test_changes *found, const struct shadow_repo *repo,
		       const char *before, const char *after, const char *const *commands,
		       GError **err);
void test_changes_clear(struct test_changes *found);
AUTOCLEAR(TestChanges, test_changes, test_changes_clear)

/* Whether any of these paths has a role in the table. It starts no process. */
bool test_changes_possible(const struct file_changes *changes);
