/* Paths and folders: resolving, opening, listing, measuring and removing them. */
#include "base/file.h"

#include "base/clock.h"
#include "base/text.h"
#include "base/text_array.h"
#include "base/thread.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MAX_SYMLINKS 40

static void *remove_file(void *path)
{
	unlink(path);
	return NULL;
}

void file_removal_start(struct file_removal *removal, const char *path)
{
	/* Once a process has had a second thread, each malloc() and free() takes a lock. */
	if (!file_exists(path))
		return;
	removal->path = g_strdup(path);
	if (thread_start(&removal->thread, remove_file, removal->path) != 0)
		g_clear_pointer(&removal->path, g_free);
}

void file_removal_finish(struct file_removal *removal)
{
	if (removal->path)
		pthread_join(removal->thread, NULL);
	g_clear_pointer(&removal->path, g_free);
}

enum walk_purpose {
	WALK_MEASURE,
	WALK_REMOVE,
};

/* A file with several names has a share of its size under each. */
static gint64 size_if_changed_since(const struct stat *st, gint64 since)
{
	const gint64 size = st->st_blocks * S_BLKSIZE;

	if (st->st_ctim.tv_sec * (gint64)1000 + st->st_ctim.tv_nsec / 1000000 < since)
		return 0;
	if (S_ISREG(st->st_mode) && st->st_nlink > 1)
		return size / (gint64)st->st_nlink;
	return size;
}

static gint64 walk(int parent, const char *name, enum walk_purpose purpose, gint64 since)
{
	struct stat st;

	if (fstatat(parent, name, &st, AT_SYMLINK_NOFOLLOW) != 0)
		return 0;
	gint64 size = size_if_changed_since(&st, since);
	if (S_ISDIR(st.st_mode)) {
		if (purpose == WALK_REMOVE && (st.st_mode & S_IRWXU) != S_IRWXU)
			fchmodat(parent, name, S_IRWXU, 0);
		const int fd =
			openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
		DIR *dir = fd < 0 ? NULL : fdopendir(fd);
		for (const struct dirent *entry; dir && (entry = readdir(dir));)
			if (!text_is(entry->d_name, ".") && !text_is(entry->d_name, ".."))
				size += walk(fd, entry->d_name, purpose, since);
		if (dir)
			closedir(dir);
	}
	if (purpose == WALK_REMOVE)
		unlinkat(parent, name, S_ISDIR(st.st_mode) ? AT_REMOVEDIR : 0);
	return size;
}

void file_remove_tree(const char *path)
{
	walk(AT_FDCWD, path, WALK_REMOVE, 0);
}

gint64 file_tree_size(const char *path)
{
	return file_tree_size_since(path, 0);
}

gint64 file_tree_size_since(const char *path, gint64 since)
{
	return walk(AT_FDCWD, path, WALK_MEASURE, since);
}

char **file_list(const char *folder)
{
	/* For a missing folder, g_dir_open() would load the system's character sets. */
	DIR *dir = opendir(folder);
	GPtrArray *names = g_ptr_array_new();

	for (const struct dirent *entry; dir && (entry = readdir(dir));)
		if (!text_is(entry->d_name, ".") && !text_is(entry->d_name, ".."))
			g_ptr_array_add(names, g_strdup(entry->d_name));
	if (dir)
		closedir(dir);
	text_array_sort(names);
	g_ptr_array_add(names, NULL);
	return (char **)g_ptr_array_free(names, FALSE);
}

bool file_exists(const char *path)
{
	struct stat st;

	return lstat(path, &st) == 0;
}

static char *resolve(const char *path, int links)
{
	char *real = realpath(path, NULL);

	if (real)
		return real;
	g_autofree char *parent = g_path_get_dirname(path);
	if (text_is(parent, path))
		return g_strdup(path);
	g_autofree char *folder = resolve(parent, links);
	g_autofree char *target = links < MAX_SYMLINKS ? g_file_read_link(path, NULL) : NULL;
	if (target) {
		g_autofree char *next = g_canonicalize_filename(target, folder);
		return resolve(next, links + 1);
	}
	g_autofree char *name = g_path_get_basename(path);
	return g_canonicalize_filename(name, folder);
}

char *file_real_path(const char *path)
{
	return resolve(path, 0);
}

char *file_expand(const char *path, const char *base)
{
	if (text_is(path, "~") || g_str_has_prefix(path, "~/"))
		return g_build_filename(g_get_home_dir(), path + 1, NULL);
	return g_canonicalize_filename(path, base);
}

const char *file_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

char *file_stem(const char *path)
{
	return g_strndup(file_name(path), strcspn(file_name(path), "."));
}

bool file_is_within(const char *path, const char *folder)
{
	const size_t len = text_is(folder, "/") ? 0 : strlen(folder);

	return strncmp(path, folder, len) == 0 && (path[len] == '/' || !path[len]);
}

int file_open_beneath(int folder, const char *path, int flags, mode_t mode)
{
	struct open_how how = {
		.flags = (unsigned)(flags | O_CLOEXEC),
		.resolve = RESOLVE_BENEATH,
	};

	if (flags & O_CREAT)
		how.mode = mode;
	if (flags & O_NOFOLLOW)
		how.resolve |= RESOLVE_NO_SYMLINKS;
	return (int)syscall(SYS_openat2, folder, path, &how, sizeof(how));
}

int file_open_folder(const char *path)
{
	return open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

int file_open_folder_beneath(int root, const char *path)
{
	return file_open_beneath(root, path, O_PATH | O_DIRECTORY | O_NOFOLLOW, 0);
}
