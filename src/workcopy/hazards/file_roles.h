/* The role of a project's file in its checks, by the table in data/checks.yaml. */
#pragma once

#include "base/json.h"

/* checks.yaml explains these. */
enum file_role {
	FILE_IS_TEST,
	FILE_IS_SCRIPT,
	FILE_IS_SETTINGS,
	FILE_IS_MIXED,
	FILE_IS_CODE,
};

struct file_rule {
	enum file_role role;
	cJSON *scopes;
	const char *part; /* or NULL */
};

/* There is one for every path, and it lasts as long as the program. */
const struct file_rule *file_rule_for(const char *path);
