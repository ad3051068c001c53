/* What differs between two trees, file by file. A renamed file is a deletion and an addition. */
#pragma once

#include "base/error.h"

/* The values are git's letters. */
enum file_change_kind {
	FILE_ADDED = 'A',
	FILE_MODIFIED = 'M',
	FILE_DELETED = 'D',
	FILE_RETYPED = 'T', /* as when a file becomes a symlink */
};

/* The modes that git gives to the entries of a tree. */
#define GIT_MODE_ABSENT 0 /* of the side that an addition or a deletion lacks */
#define GIT_MODE_PLAIN 0100644
#define GIT_MODE_EXECUTABLE 0100755
#define GIT_MODE_SYMLINK 0120000

/* What makes an added file a renamed one. The lines are counted against the old file. */
struct file_rename {
	char *from; /* the path of a deletion in the same list, or NULL if it is no rename */
	int added, removed;
};

struct file_change {
	char *path;
	enum file_change_kind kind;
	unsigned old_mode, mode;
	char *old_blob, *blob; /* git's ids; an old journal has no `old_blob` */
	/* These three stay zero until the lines have been counted. */
	int added, removed;
	bool binary;
	struct file_rename rename; /* empty until renames have been looked for */
};

/* The list owns the texts of its items. */
struct file_changes {
	struct file_change *items;
	guint count, capacity;
};

struct file_changes *file_changes_new(void);
struct file_changes *file_changes_duplicate(const struct file_changes *changes);
void file_changes_free(struct file_changes *changes);
AUTOPTR(FileChanges, file_changes, file_changes_free)

/* Appends a copy of `change`, with copies of its texts. */
void file_changes_add(struct file_changes *changes, const struct file_change *change);

/*
 * The list as a diff shows it, for people to read and count. A rename is only its addition, which
 * has the old file's mode and the rename's lines.
 */
struct file_changes *file_changes_as_shown(const struct file_changes *changes);

/* Each change by its path. It borrows both. */
GHashTable *file_changes_by_path(const struct file_changes *changes);
/* The set of all their paths, or of those of one kind. It borrows the paths. */
GHashTable *file_changes_paths(const struct file_changes *changes);
GHashTable *file_changes_paths_of(const struct file_changes *changes, enum file_change_kind kind);

/* These read git's spelling. An unknown letter is a modification, and NULL is an absent mode. */
enum file_change_kind file_change_kind_parse(const char *letter);
unsigned file_change_mode_parse(const char *octal);
