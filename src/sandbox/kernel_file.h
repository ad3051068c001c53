/* Reads and writes the small files of /proc and of cgroups. */
#pragma once

#include "base/error.h"

/* The text of a file in a folder, or "" if it cannot be read. The caller frees. */
char *kernel_file_read(const char *folder, const char *name);
/* The number after `label` on the line of `text` that starts with it, or 0. */
gint64 kernel_file_number(const char *text, const char *label);
/* It never makes the file. On failure errno has the cause. */
bool kernel_file_write(const char *folder, const char *name, const char *text);
