/*
 * Finds values in the text of an agent's settings, so that one can be replaced and all else stays
 * as it is. The text may be JSON, also with comments, or TOML, or lines of NAME=value. What cannot
 * be read is passed over, since an agent's own reader is the judge of its files. No I/O.
 */
#pragma once

#include "base/json_scan.h"

struct found_setting {
	struct span value; /* as it is written, with its quotes */
	struct span name;  /* what the "*" of the path stood for; else empty */
};

/*
 * The strings, numbers and words at `path`, in the order of the text, as struct found_setting.
 * A path is names with dots between, as in "provider.*.apiKey". Its "*" stands for `name`, or for
 * any name or any item of a list if that is NULL. The caller unrefs the array, which points into
 * `text`.
 */
GArray *settings_text_find(struct span text, const char *path, const char *name);
/* What a found value says, without quotes and escapes. The caller frees. */
char *settings_text_value(struct span value);
/* Writes `written` in the place of each value that is found. Returns whether there was any. */
bool settings_text_replace(GString *text, const char *path, const char *name, struct span written);
