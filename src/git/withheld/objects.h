/* Reads many objects of the user's history with few processes. */
#pragma once

#include "git/git.h"

#define LARGEST_BLOB_READ 65536

enum object_type {
	OBJECT_OTHER, /* also one that is missing, or was not looked at yet */
	OBJECT_BLOB,
	OBJECT_TREE,
};

/* The strings are borrowed. */
struct listed_object {
	const char *id;
	const char *path; /* empty for the top folder, and NULL for a commit */
	enum object_type type;
	size_t size;
};

/*
 * Returns an array of struct listed_object for lines as `git rev-list --objects` prints them. It
 * cuts `listing` into their strings.
 */
GArray *objects_parse(GString *listing);
/* Sets the type and size of each. `objects` holds pointers to struct listed_object. */
bool objects_describe(const struct git *git, GPtrArray *objects, GError **err);

/* Gives the contents of described objects one after another, and holds only a few in memory. */
struct object_reader {
	const struct git *git;
	const GPtrArray *objects;
	guint next, first_unread;
	GString *batch;
	size_t offset; /* in `batch` */
};
/* Call this once for each object. `content` is valid until the next call. */
bool object_reader_next(struct object_reader *reader, struct span *content, GError **err);
void object_reader_clear(struct object_reader *reader);
AUTOCLEAR(ObjectReader, object_reader, object_reader_clear)
