/* Reads which other programs a script needs in order to start. */
#pragma once

/*
 * Returns the interpreter that the file's first line names, and the programs that a wrapper starts
 * with `exec` and a full path. Each is a name, an absolute path or starts with "~/". A file that is
 * no script has none. Free with g_strfreev().
 */
char **script_programs(const char *path);
