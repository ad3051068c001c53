/* Tells a folder from a copy of it, and from a later folder at the same path. */
#pragma once

#include "base/error.h"

enum birth_kind {
	BIRTH_UNKNOWN, /* the file system does not tell */
	BIRTH_TIME,    /* when the folder was made, in nanoseconds */
	BIRTH_HANDLE,  /* a hash of its file handle, which changes when an inode is used again */
};

/* It survives renaming and a reboot. It has no device number, since a reboot may change that. */
struct identity {
	enum birth_kind kind;
	guint64 birth, inode;
};

/* One system call where birth times are kept. All zero if there is nothing at `path`. */
struct identity identity_of(const char *path);
bool identity_equal(struct identity a, struct identity b);
/* Whether the folder at `path`, which is `now`, is certainly another than `before`. */
bool identity_was_replaced(const char *path, struct identity before, struct identity now);
/* Whether both have birth times, and `a` was made before `b`. */
bool identity_is_older(struct identity a, struct identity b);
/* Whether the file has a birth time, and `modified` is later. */
bool identity_was_modified_after_birth(struct identity identity, struct timespec modified);

/* One word that is fit for a file's name; the caller frees. */
char *identity_format(struct identity identity);
bool identity_parse(const char *text, struct identity *identity);
