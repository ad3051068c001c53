#include "git/user_index.h"

#include "base/file.h"
#include "base/file/shared.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#define LOCK_TRIES 200
#define LOCK_PAUSE_MS 10UL

/* Our lock holds the name of our draft, which no git and no other workspace would write there. */
static struct span lock_content(const struct user_index *index)
{
	return span_of(strrchr(index->draft, '/') + 1);
}

static void remove_stale_lock(const struct user_index *index)
{
	autofd int fd = open(index->lock, O_RDONLY | O_CLOEXEC);
	const struct span ours = lock_content(index);

	if (fd >= 0 && file_holds(fd, &ours, 1))
		unlink(index->lock);
}

void user_index_init(struct user_index *index, const struct shadow_repo *repo)
{
	*index = (struct user_index){ .path = g_build_filename(repo->git_dir, "index", NULL) };
	/* Several workspaces may share one repository. */
	index->draft = g_strdup_printf("%s.dshboard-%016" G_GINT64_MODIFIER "x", index->path,
				       text_hash(repo->dir, strlen(repo->dir)));
	index->lock = g_strconcat(index->path, ".lock", NULL);
	remove_stale_lock(index);
}

void user_index_clear(struct user_index *index)
{
	user_index_unlock(index);
	if (index->draft)
		git_forget_index(index->draft);
	g_free(index->path);
	g_free(index->draft);
	g_free(index->lock);
	g_clear_pointer(&index->original, g_bytes_unref);
	*index = (struct user_index){ 0 };
}

bool user_index_copy(struct user_index *index, GError **err)
{
	autofd int fd = -1;
	struct stat st;

	git_forget_index(index->draft);
	if (!file_open_plain(index->path, &fd, &st, err))
		return false;
	if (fd < 0)
		return true;
	index->original = file_read_fd(fd, index->path, G_MAXINT, err);
	if (!index->original)
		return false;
	return git_save_index(index->draft, span_of_bytes(index->original), st.st_mtim, err);
}

/* The lock appears with its content, so that it is known for ours whenever we are killed. */
bool user_index_lock(struct user_index *index, GError **err)
{
	/* Removing the draft removes a file of this name too. */
	g_autofree char *prepared = g_strconcat(index->draft, ".lock", NULL);
	int fd = open(prepared, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
	const bool is_written = fd >= 0 && file_write_all(fd, lock_content(index));

	file_close(&fd);
	if (!is_written)
		return fail_errno(err, "%s cannot be written", index->lock);
	for (int tries = 0; tries < LOCK_TRIES; tries++) {
		index->locked = file_move_to_new_name(prepared, index->lock);
		if (index->locked)
			return true;
		if (errno != EEXIST)
			return fail_errno(err, "%s cannot be written", index->lock);
		g_usleep(LOCK_PAUSE_MS * 1000);
	}
	return fail(err, ERR_CONFLICT, "another git holds %s", index->lock);
}

void user_index_unlock(struct user_index *index)
{
	if (index->locked)
		unlink(index->lock);
	index->locked = false;
}

static bool is_original(const struct user_index *index, const char *path)
{
	autofd int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (!index->original)
		return fd < 0;
	const struct span original = span_of_bytes(index->original);
	return fd >= 0 && file_holds(fd, &original, 1);
}

bool user_index_has_changed(const struct user_index *index)
{
	return !is_original(index, index->path);
}

/* If git did not rewrite the draft, it still has our private permissions, so it is not installed.
 */
void user_index_install(const struct user_index *index)
{
	if (!is_original(index, index->draft))
		rename(index->draft, index->path);
}
