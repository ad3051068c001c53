/* For files that another program may be writing. On failure errno has the cause. */
#pragma once

#include <stdbool.h>

/* Gives each of two files the other's name. It fails with ENOTSUP where that is not possible. */
bool file_exchange(const char *one, const char *other);
/* Renames a file, and fails with EEXIST where rename() would replace one. */
bool file_move_to_new_name(const char *from, const char *to);
/*
 * Whether any process has the plain file at `path` open for writing. It is false where the kernel
 * does not tell, as for another user's file or one on a network file system.
 */
bool file_is_open_for_writing(const char *path);
