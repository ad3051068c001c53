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
};

struct watch {
	int fd;
	GArray *targets;
};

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

bool watch_drain(struct watch *watch)
{
	_Alignas(struct inotify_event) char buffer[8192];
	bool changed = false;

	for (ssize_t len; (len = read(watch->fd, buffer, sizeof(buffer))) > 0;) {
		for (const char *p = buffer; p < buffer + len;) {
			const struct inotify_event *event = (const struct inotify_event *)p;
			for (guint i = 0; i < watch->targets->len; i++)
				if (concerns(watch,
					     &g_array_index(watch->targets, struct watch_target, i),
					     event))
					changed = true;
			p += sizeof(*event) + event->len;
		}
	}
	return changed;
}
