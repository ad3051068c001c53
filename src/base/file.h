/* Files: reading whole, replacing atomically, appending, locking. Descriptors close on exec. */
#pragma once

#include "base/json_scan.h"

#include <pthread.h>
#include <sys/stat.h>

struct cJSON;

enum durability {
	FILE_CACHED,  /* survives the death of this process */
	FILE_DURABLE, /* survives the loss of power */
};

void file_close(int *fd);
/* `autofd int fd = open(...)` closes it, and so drops its lock, at the end of the block. */
#define autofd __attribute__((cleanup(file_close)))

static inline struct span span_of_bytes(GBytes *bytes)
{
	const char *data = g_bytes_get_data(bytes, NULL);

	return (struct span){ data ? data : "", g_bytes_get_size(bytes) };
}

static inline struct span span_of_string(const GString *string)
{
	return (struct span){ string->str, string->len };
}

/*
 * The content, followed by an uncounted NUL; more than `limit` bytes are refused. "-" is stdin.
 * On failure errno is still that of the cause.
 */
GBytes *file_read(const char *path, size_t limit, GError **err);
GBytes *file_read_fd(int fd, const char *name, size_t limit, GError **err);
/* As file_read(), for a file that a person wrote: it must be UTF-8, and loses its BOM and CRs. */
char *file_read_text(const char *path, size_t limit, GError **err);

/* For reading; refuses a pipe, device or folder. With no file, `fd` is -1 and `st` is zeroed. */
bool file_open_plain(const char *path, int *fd, struct stat *st, GError **err);
/* Whether the whole file is exactly these parts. It leaves the offset alone. */
bool file_holds(int fd, const struct span *parts, size_t nparts);

bool file_write_all(int fd, struct span bytes);
/* Copies the rest of one open file into another. On failure errno has the cause. */
bool file_copy_content(int from, int to);

/* The next `length` bytes that can be read from `fd`. */
struct file_stream {
	int fd;
	size_t length;
};
/* Fills `block` with the next `size` bytes. If there are fewer, it fails with EIO. */
bool file_read_all(int fd, char *block, size_t size);

/*
 * Writes `parts` to `temp`, which no one else may be using, and renames it to `path`. A failure
 * leaves `path` as it was. A `mode` of 0 keeps the old file's, or follows the umask.
 */
struct replacement {
	const char *path, *temp;
	const struct span *parts;
	size_t nparts;
	mode_t mode;
	enum durability durability;
	struct file_stream rest; /* follows the parts, for a content that is too large to hold */
};
bool file_replace(const struct replacement *how, GError **err);
/* The two steps of file_replace(), for a caller that checks something just before the rename. */
bool file_stage(const struct replacement *how, GError **err);
bool file_install(const struct replacement *how, GError **err);
/* file_replace() for one of our own files: private, with its folder made if need be. */
bool file_save(const char *path, struct span content, enum durability durability, GError **err);

/* Opens one of our own files for reading and appending, making it and its folder. */
int file_open_log(const char *path, GError **err);
/*
 * Appends a line to a log that the caller has locked. What a crash left of an earlier line is
 * removed first, and a failed write is taken back.
 */
bool file_append_line(int fd, struct span line, enum durability durability, GError **err);
/* Does the same, without a sync, for a value that may be too large to be printed in memory. */
bool file_append_json(int fd, const struct cJSON *value, GError **err);
/* Writes the value and a line feed, a piece at a time. */
bool file_write_json(int fd, const struct cJSON *value);

#define FILE_WAIT_FOR_EVER (-1)
/* Takes the kernel's lock on an open file. After `patience_ms` it fails with EWOULDBLOCK. */
bool file_lock_within(int fd, int patience_ms);
/*
 * Waits for the kernel's lock on a folder or file; closing the result releases it. NFS keeps the
 * lock on a folder to one machine, so on network file systems a file in the folder is locked in its
 * place. It is FOLDER/.lock/.gitignore, which hides itself from git.
 */
int file_lock(const char *path, GError **err);
/* The same without waiting: -1 if another holds the lock. */
int file_try_lock(const char *path);
/*
 * For a folder that other programs lock with flock(1). Where a file is locked in the folder's
 * place, `also` takes a lock on the folder too, and is else -1. Close both.
 */
int file_lock_public(const char *folder, int *also, GError **err);

/* False where a file's inode number may change when the file system is mounted again. */
bool file_system_keeps_inodes(const char *path);

bool file_make_folder(const char *path, int mode, GError **err);
bool file_sync_parent(const char *path);

/* Freeing a file's blocks can wait for the disk, so this unlinks a file on another thread. */
struct file_removal {
	char *path; /* NULL while none is under way */
	pthread_t thread;
};
void file_removal_start(struct file_removal *removal, const char *path);
void file_removal_finish(struct file_removal *removal);

/* Follows no symlink, and also removes what was made unwritable. */
void file_remove_tree(const char *path);
/* Bytes on disk under `path`. */
gint64 file_tree_size(const char *path);
/* The same for what has changed from `since` on, which is a time of clock_now(). */
gint64 file_tree_size_since(const char *path, gint64 since);
/* The sorted names in a folder; none when it cannot be read. Free with g_strfreev(). */
char **file_list(const char *folder);
bool file_exists(const char *path);

/* The absolute path with every symlink resolved, even if its end does not exist yet. */
char *file_real_path(const char *path);
/* Makes `path` absolute against `base`, and expands a leading "~/". */
char *file_expand(const char *path, const char *base);
/* The last part of `path`, which is borrowed from it. */
const char *file_name(const char *path);
/* That part up to its first dot. The caller frees. */
char *file_stem(const char *path);
/* Whether `path` is `folder` or below it, by their text. */
bool file_is_within(const char *path, const char *folder);
/* Opens `path` without leaving `folder`; with O_NOFOLLOW, no part of it may be a symlink. */
int file_open_beneath(int folder, const char *path, int flags, mode_t mode);
/* These open a folder only to reach what is in it. The second follows no symlink from `root`. */
int file_open_folder(const char *path);
int file_open_folder_beneath(int root, const char *path);
