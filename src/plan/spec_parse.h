/* The fields of a plan's tasks, brought into one plain form. */
#pragma once

#include "base/json.h"

enum field_kind {
	FIELD_TEXT,
	FIELD_TEXTS,
	FIELD_FLAG,
	FIELD_NUMBER,
	FIELD_OBJECT,
};

/* What a value is, so that a front end can set it off. */
enum field_style {
	STYLE_TEXT,
	STYLE_IDS,
	STYLE_COMMAND,
	STYLE_PATHS,
	STYLE_NAME,
	STYLE_NETWORK,
};

struct task_field {
	const char *name;
	enum field_kind kind;
	const char *label; /* in an approval; NULL for a field that is shown in another way */
	enum field_style style;
};

extern const struct task_field task_fields[]; /* ends with an empty row */

/* Adds a line to `causes` for each fault. `place` counts from 1, and names a task without an id. */
cJSON *fields_normal(const cJSON *raw, guint place, GString *causes);
