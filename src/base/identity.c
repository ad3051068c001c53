#include "base/identity.h"

#include "base/file.h"
#include "base/text.h"

#include <fcntl.h>
#include <stdio.h>

#define FORMAT "%u-%" G_GINT64_MODIFIER "x-%" G_GINT64_MODIFIER "x"

static bool hash_handle(const char *path, guint64 *hash)
{
	g_autofree struct file_handle *handle = g_malloc0(sizeof(*handle) + MAX_HANDLE_SZ);
	int mount;

	handle->handle_bytes = MAX_HANDLE_SZ;
	if (!file_system_keeps_inodes(path) ||
	    name_to_handle_at(AT_FDCWD, path, handle, &mount, 0) != 0)
		return false;
	*hash = text_hash((const char *)handle->f_handle, handle->handle_bytes);
	return true;
}

struct identity identity_of(const char *path)
{
	struct identity identity = { 0 };
	struct statx st;

	if (statx(AT_FDCWD, path, 0, STATX_INO | STATX_BTIME, &st) != 0)
		return identity;
	identity.inode = st.stx_ino;
	if (st.stx_mask & STATX_BTIME && st.stx_btime.tv_sec > 0) {
		identity.kind = BIRTH_TIME;
		identity.birth = (guint64)st.stx_btime.tv_sec * 1000000000 + st.stx_btime.tv_nsec;
	} else if (hash_handle(path, &identity.birth)) {
		identity.kind = BIRTH_HANDLE;
	}
	return identity;
}

bool identity_equal(struct identity a, struct identity b)
{
	return a.kind == b.kind && a.birth == b.birth && a.inode == b.inode;
}

/* Folders that were made in the same instant differ only by their inodes. */
bool identity_was_replaced(const char *path, struct identity before, struct identity now)
{
	if (now.kind == BIRTH_UNKNOWN || before.kind == BIRTH_UNKNOWN)
		return false;
	if (before.kind == now.kind && before.birth != now.birth)
		return true;
	return before.inode != now.inode && file_system_keeps_inodes(path);
}

bool identity_is_older(struct identity a, struct identity b)
{
	return a.kind == BIRTH_TIME && b.kind == BIRTH_TIME && a.birth < b.birth;
}

bool identity_was_modified_after_birth(struct identity identity, struct timespec modified)
{
	const guint64 nanoseconds =
		(guint64)modified.tv_sec * 1000000000 + (guint64)modified.tv_nsec;

	return identity.kind == BIRTH_TIME && nanoseconds > identity.birth;
}

char *identity_format(struct identity identity)
{
	return g_strdup_printf(FORMAT, identity.kind, identity.birth, identity.inode);
}

bool identity_parse(const char *text, struct identity *identity)
{
	unsigned kind;

	if (sscanf(text, FORMAT, &kind, &identity->birth, &identity->inode) != 3 ||
	    kind > BIRTH_HANDLE)
		return false;
	identity->kind = (enum birth_kind)kind;
	return true;
}
