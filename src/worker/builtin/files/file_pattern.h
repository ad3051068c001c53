/* The patterns by which a search chooses its files, such as "*.{c,h}" or "!tests". */
#pragma once

#include "base/error.h"

/*
 * `*` and `?` stay within a name, `**` spans folders, and `{a,b}` and `[ab]` offer choices. A
 * pattern may match from any folder on, and covers all that is below a folder that it matches.
 * Several are separated by commas. One that starts with `!` leaves out what it covers.
 */
struct file_pattern {
	GRegex *wanted, *unwanted; /* NULL where no such pattern was given */
};

bool file_pattern_init(struct file_pattern *pattern, const char *text, GError **err);
void file_pattern_clear(struct file_pattern *pattern);
AUTOCLEAR(FilePattern, file_pattern, file_pattern_clear)

bool file_pattern_covers(const struct file_pattern *pattern, const char *path);
