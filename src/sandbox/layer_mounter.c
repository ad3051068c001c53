#include "sandbox/layer_mounter.h"

#include "base/file.h"
#include "base/text.h"
#include "sandbox/kernel_file.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <unistd.h>

#define END_OF_LAYERS "--"

/* After the place, each layer has these. The last two are empty for one that is thrown away. */
enum layer_argument {
	LAYER_LOWER,
	LAYER_UPPER,
	LAYER_WORK,
	LAYER_ARGUMENTS,
};

/* These exist only in the namespace, so bubblewrap can never bind a real folder by mistake. */
static char *folder_of_layer(const char *place, const char *part, int number)
{
	return g_strdup_printf("%s/%s-%d", place, part, number);
}

struct mount_list *layer_mounter_add_arguments(GStrvBuilder *argv, const char *place,
					       const struct mount_list *mounts)
{
	struct mount_list *rest = mount_list_new();
	int layers = 0;

	g_strv_builder_add(argv, text_or(place, ""));
	for (size_t i = 0; i < mount_list_count(mounts); i++) {
		const struct mount *mount = mount_list_at(mounts, i);
		const bool is_layer =
			mount->kind == MOUNT_LAYERED || mount->kind == MOUNT_LAYERED_KEPT;
		if (!is_layer || !place) {
			mount_list_add(rest, *mount);
			continue;
		}
		g_strv_builder_add_many(argv, mount->source, text_or(mount->upper, ""),
					text_or(mount->work, ""), NULL);

		g_autofree char *merged = folder_of_layer(place, "merged", layers++);
		mount_list_add(rest, (struct mount){ MOUNT_WRITABLE, merged, mount->target });
	}
	g_strv_builder_add(argv, END_OF_LAYERS);
	return rest;
}

static bool write_setting(const char *name, const char *text, GError **err)
{
	if (!kernel_file_write("/proc/self", name, text))
		return fail_errno(err, "cannot write /proc/self/%s", name);
	return true;
}

/* The user keeps their ids, so their right to mount ends when bubblewrap starts. */
static bool enter_namespace(GError **err)
{
	g_autofree char *user = g_strdup_printf("%u %u 1", getuid(), getuid());
	g_autofree char *group = g_strdup_printf("%u %u 1", getgid(), getgid());

	if (unshare(CLONE_NEWUSER | CLONE_NEWNS) != 0)
		return fail_errno(err, "cannot make a user namespace");
	return write_setting("setgroups", "deny", err) && write_setting("uid_map", user, err) &&
	       write_setting("gid_map", group, err);
}

/* Opens the folder `given`, or if that is empty a new one in the place. */
static int open_part(const char *given, const char *place, const char *part, int number)
{
	if (*given)
		return file_open_folder(given);

	g_autofree char *own = folder_of_layer(place, part, number);
	if (mkdir(own, 0755) != 0)
		return -1;
	return file_open_folder(own);
}

/* Descriptors stand for the folders, so that no comma or colon in a path is read as an option. */
static bool mount_layer(char *const *layer, const char *place, int number, GError **err)
{
	autofd int lower = file_open_folder(layer[LAYER_LOWER]);
	autofd int upper = open_part(layer[LAYER_UPPER], place, "upper", number);
	autofd int work = open_part(layer[LAYER_WORK], place, "work", number);
	g_autofree char *merged = folder_of_layer(place, "merged", number);

	if (lower < 0 || upper < 0 || work < 0 || mkdir(merged, 0700) != 0)
		return fail_errno(err, "cannot make a layer for %s", layer[LAYER_LOWER]);

	g_autofree char *options =
		g_strdup_printf("lowerdir=/proc/self/fd/%d,upperdir=/proc/self/fd/%d,"
				"workdir=/proc/self/fd/%d,userxattr,volatile",
				lower, upper, work);
	if (mount("dshboard-layer", merged, "overlay", MS_NOSUID | MS_NODEV, options) != 0)
		return fail_errno(err, "cannot mount an overlay on %s", layer[LAYER_LOWER]);
	return true;
}

static bool mount_all(const char *place, char *const *layers, int count, GError **err)
{
	if (!enter_namespace(err))
		return false;
	if (mount("tmpfs", place, "tmpfs", MS_NOSUID | MS_NODEV, "mode=0700") != 0)
		return fail_errno(err, "cannot mount a tmpfs at %s", place);
	for (int i = 0; i < count; i++, layers += LAYER_ARGUMENTS)
		if (!mount_layer(layers, place, i, err))
			return false;
	return true;
}

void layer_mounter_run(char **args, GError **err)
{
	int end = 0;

	while (args[end] && !text_is(args[end], END_OF_LAYERS))
		end++;
	if (end % LAYER_ARGUMENTS != 1 || !args[end] || !args[end + 1]) {
		error_set(err, ERR_USAGE, "the list of layers is incomplete");
		return;
	}

	const int layers = end / LAYER_ARGUMENTS;
	if (layers > 0 && !mount_all(args[0], args + 1, layers, err))
		return;

	char **command = args + end + 1;
	execvp(*command, command);
	error_set_errno(err, "cannot run %s", *command);
}
