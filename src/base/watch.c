#include "base/watch.h"

#include "base/file.h"
#include "base/text.h"

#include <errno.h>
#include <sys/inotify.h>
#include <unistd.h>

#define FOLDER_EVENTS (IN_CREATE | IN_MOVED_TO | IN_DELETE_SELF | IN_MOVE_SELF)
#define FILE_EVENTS (IN_MODIFY | IN_CLOSE_WRITE | IN_ATTRIB | IN_DELETE | IN_MOVED_FROM)

struct watch_target {
	char *folder, *name;
	int wd;
	/* Whether the folder exists. If it does not, `wd` watches the nearest folder above it. */
	bool present;
	bool tells_edits, being_written;
};

struct watch {
	int fd;
	GArray *targets;
	bool edited;
};

static struct watch_target *target_at(const struct watch *watch, guint i)
{
	return &g_array_index(watch->targets, struct watch_target, i);
}

static void target_clear(void *data)
{
	struct watch_target *target = data;

	g_free(target->folder);
	g_free(target->name);
}

struct watch *watch_new(GError **err)
{
	const int fd = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);

	if (fd < 0) {
		error_set_errno(err, "cannot watch files (see fs.inotify.max_user_instances)");
		return NULL;
	}
	struct watch *watch = g_new(struct watch, 1);
	*watch = (struct watch){ fd, g_array_new(FALSE, FALSE, sizeof(struct watch_target)) };
	g_array_set_clear_func(watch->targets, target_clear);
	return watch;
}

void watch_free(struct watch *watch)
{
	if (!watch)
		return;
	file_close(&watch->fd);
	g_array_unref(watch->targets);
	g_free(watch);
}

/*
 * Watches the nearest existing folder above `path`. Each level is tried again once its parent is
 * watched, so that a folder made meanwhile is not missed.
 */
static int watch_nearest_parent(const struct watch *watch, const char *path)
{
	const uint32_t mask = FOLDER_EVENTS | IN_MASK_ADD | IN_ONLYDIR;
	g_autofree char *parent = g_path_get_dirname(path);
	const int wd = inotify_add_watch(watch->fd, parent, mask);

	if (wd >= 0 || text_is(parent, path))
		return wd;
	const int above = watch_nearest_parent(watch, parent);
	const int again = inotify_add_watch(watch->fd, parent, mask);
	return again >= 0 ? again : above;
}

static void start_watching(const struct watch *watch, struct watch_target *target)
{
	const uint32_t mask = FOLDER_EVENTS | FILE_EVENTS | IN_MASK_ADD | IN_ONLYDIR;
	int wd = inotify_add_watch(watch->fd, target->folder, mask);

	if (wd < 0) {
		target->wd = watch_nearest_parent(watch, target->folder);
		wd = inotify_add_watch(watch->fd, target->folder, mask);
	}
	target->present = wd >= 0;
	if (target->present)
		target->wd = wd;
}

void watch_add(struct watch *watch, const char *folder, const char *name)
{
	struct watch_target target = { .folder = g_strdup(folder), .name = g_strdup(name) };

	start_watching(watch, &target);
	g_array_append_val(watch->targets, target);
}

void watch_add_edited(struct watch *watch, const char *path)
{
	g_autofree char *folder = g_path_get_dirname(path);
	g_autofree char *name = g_path_get_basename(path);

	for (guint i = 0; i < watch->targets->len; i++) {
		const struct watch_target *target = target_at(watch, i);
		if (text_is(target->folder, folder) && text_is(target->name, name))
			return;
	}
	watch_add(watch, folder, name);
	target_at(watch, watch->targets->len - 1)->tells_edits = true;
}

bool watch_take_edit(struct watch *watch)
{
	const bool edited = watch->edited;

	watch->edited = false;
	return edited;
}

bool watch_is_being_edited(const struct watch *watch)
{
	for (guint i = 0; i < watch->targets->len; i++)
		if (target_at(watch, i)->being_written)
			return true;
	return false;
}

int watch_fd(const struct watch *watch)
{
	return watch->fd;
}

static bool concerns(const struct watch *watch, struct watch_target *target,
		     const struct inotify_event *event)
{
	if (event->wd != target->wd && !(event->mask & IN_Q_OVERFLOW))
		return false;
	if (target->present && event->len)
		return !target->name || text_is(event->name, target->name);

	const bool was = target->present;
	start_watching(watch, target);
	return was || target->present;
}

static void note_edit(struct watch *watch, struct watch_target *target,
		      const struct inotify_event *event)
{
	watch->edited = true;
	if (!(event->mask & IN_ATTRIB))
		target->being_written = (event->mask & IN_MODIFY) != 0;
}

/* Returns whether the event concerned what is watched. */
static bool take_event(struct watch *watch, const struct inotify_event *event)
{
	bool changed = false;

	for (guint i = 0; i < watch->targets->len; i++) {
		struct watch_target *target = target_at(watch, i);
		if (!concerns(watch, target, event))
			continue;
		changed = true;
		if (target->tells_edits)
			note_edit(watch, target, event);
	}
	return changed;
}

bool watch_drain(struct watch *watch)
{
	_Alignas(struct inotify_event) char buffer[8192];
	bool changed = false;

	for (ssize_t len; (len = read(watch->fd, buffer, sizeof(buffer))) > 0;) {
		for (const char *p = buffer; p < buffer + len;) {
			const struct inotify_event *event = (const struct inotify_event *)p;
			if (take_event(watch, event))
				changed = true;
			p += sizeof(*event) + event->len;
		}
	}
	return changed;
}
