#include "sandbox/limits/cgroup.h"

#include "base/file.h"
#include "base/text.h"
#include "sandbox/kernel_file.h"

#include <signal.h>
#include <unistd.h>

#define VERSION_2_LINE "0::"
#define NAME_PREFIX "dshboard-" /* the id of its watcher follows */

/* The folder of the cgroup above ours, or NULL. */
static char *find_parent(const char *mount, const char *membership)
{
	g_auto(GStrv) lines = text_split(membership, "\n");

	for (char **line = lines; *line; line++) {
		if (!g_str_has_prefix(*line, VERSION_2_LINE))
			continue;

		g_autofree char *above = g_path_get_dirname(*line + strlen(VERSION_2_LINE));
		return g_build_filename(mount, above, NULL);
	}
	return NULL;
}

/* Root may write to any cgroup, but would thereby leave the limits that its own was given. */
static bool is_delegated(const char *folder)
{
	struct stat st;

	return stat(folder, &st) == 0 && st.st_uid == geteuid() && st.st_uid != 0;
}

/* A watcher cannot remove its cgroup if it is killed, or if a process is slow to die. */
static void remove_leftovers(const char *parent)
{
	g_auto(GStrv) names = file_list(parent);

	for (char **name = names; *name; name++) {
		if (!g_str_has_prefix(*name, NAME_PREFIX))
			continue;

		const pid_t watcher = (pid_t)g_ascii_strtoll(*name + strlen(NAME_PREFIX), NULL, 10);
		g_autofree char *folder = g_build_filename(parent, *name, NULL);
		if (watcher == getpid() || kill(watcher, 0) != 0)
			rmdir(folder);
	}
}

static bool set_number(const char *folder, const char *name, gint64 number)
{
	g_autofree char *text = g_strdup_printf("%" G_GINT64_FORMAT, number);

	return kernel_file_write(folder, name, text);
}

char *cgroup_make(const char *mount, const char *membership, const struct limit_order *order)
{
	g_autofree char *parent = find_parent(mount, membership);

	if (!parent || !is_delegated(parent))
		return NULL;
	remove_leftovers(parent);

	g_autofree char *folder = g_strdup_printf("%s/" NAME_PREFIX "%d", parent, (int)getpid());
	if (mkdir(folder, 0755) != 0)
		return NULL;
	if (!set_number(folder, "memory.max", order->memory_mb * BYTES_PER_MB) ||
	    !set_number(folder, "pids.max", order->processes)) {
		rmdir(folder);
		return NULL;
	}
	/* A kernel without swap has no such file. */
	set_number(folder, "memory.swap.max", 0);
	return g_steal_pointer(&folder);
}

bool cgroup_enter(const char *folder)
{
	return set_number(folder, "cgroup.procs", getpid());
}

static bool has_happened(const char *folder, const char *file, const char *event)
{
	g_autofree char *counts = kernel_file_read(folder, file);

	return kernel_file_number(counts, event) > 0;
}

/* `oom_kill` would also count what was killed because the whole machine ran out. */
bool cgroup_ran_out_of_memory(const char *folder)
{
	return has_happened(folder, "memory.events", "oom ");
}

bool cgroup_ran_out_of_processes(const char *folder)
{
	return has_happened(folder, "pids.events", "max ");
}
