#include "sandbox/limits/usage.h"

#include "base/file.h"
#include "sandbox/kernel_file.h"

#include <sys/statvfs.h>

#define BYTES_PER_KB 1024
/* The files are counted at least this often on the way to the limit. */
#define COUNTS_PER_LIMIT 16

char *usage_find_root(pid_t first_process)
{
	g_autofree char *root = g_strdup_printf("/proc/%d/root", (int)first_process);
	g_autofree char *init = g_build_filename(root, "proc", "1", NULL);
	struct stat theirs, ours;

	/* While the mounts are being made, that process still sees the host's /proc. */
	if (stat(init, &theirs) != 0 || stat("/proc", &ours) != 0 || theirs.st_dev == ours.st_dev)
		return NULL;
	return g_steal_pointer(&root);
}

/* The folders in /proc of the sandbox's processes. */
static GPtrArray *list_processes(const char *root)
{
	g_autofree char *proc = g_build_filename(root, "proc", NULL);
	g_autoptr(GDir) dir = g_dir_open(proc, 0, NULL);
	GPtrArray *folders = g_ptr_array_new_with_free_func(g_free);

	for (const char *name; dir && (name = g_dir_read_name(dir));)
		if (g_ascii_isdigit(*name))
			g_ptr_array_add(folders, g_build_filename(proc, name, NULL));
	return folders;
}

bool usage_exceeds_processes(const char *root, const struct limit_order *order)
{
	g_autoptr(GPtrArray) processes = list_processes(root);
	gint64 count = processes->len;

	for (guint i = 0; i < processes->len && count <= order->processes; i++) {
		g_autofree char *status = kernel_file_read(processes->pdata[i], "status");
		count += MAX(kernel_file_number(status, "Threads:") - 1, 0);
	}
	return count > order->processes;
}

/* Where /proc gives the memory of a process. Pages of files that can be read again do not count. */
struct memory_source {
	const char *file;
	const char *private_label, *swapped_label, *shared_label;
};

/* This is quick, but counts a page once for each process that shares it. */
static const struct memory_source upper_bound = { "status", "RssAnon:", "VmSwap:", "RssShmem:" };
static const struct memory_source exact = { "smaps_rollup", "Pss_Anon:", "SwapPss:", "Pss_Shmem:" };

static gint64 memory_of_files(const char *root, const struct limit_order *order)
{
	gint64 bytes = 0;

	for (guint i = 0; i < order->memory_folders->len; i++) {
		g_autofree char *path =
			g_build_filename(root, order->memory_folders->pdata[i], NULL);
		struct statvfs fs;
		if (statvfs(path, &fs) == 0)
			bytes += (gint64)((fs.f_blocks - fs.f_bfree) * fs.f_frsize);
	}
	return bytes;
}

static gint64 measure_memory(const GPtrArray *processes, const struct memory_source *source,
			     gint64 of_files)
{
	gint64 private_kb = 0, shared_kb = 0;

	for (guint i = 0; i < processes->len; i++) {
		g_autofree char *text = kernel_file_read(processes->pdata[i], source->file);
		private_kb += kernel_file_number(text, source->private_label);
		private_kb += kernel_file_number(text, source->swapped_label);
		shared_kb += kernel_file_number(text, source->shared_label);
	}
	/* Shared memory is often one of those files, and must not count twice. */
	return private_kb * BYTES_PER_KB + MAX(shared_kb * BYTES_PER_KB, of_files);
}

bool usage_exceeds_memory(const char *root, const struct limit_order *order)
{
	g_autoptr(GPtrArray) processes = list_processes(root);
	const gint64 of_files = memory_of_files(root, order);
	const gint64 limit = order->memory_mb * BYTES_PER_MB;

	if (measure_memory(processes, &upper_bound, of_files) <= limit)
		return false;
	return measure_memory(processes, &exact, of_files) > limit;
}

/* All of the folders are in the state folder, so they are on one disk. */
static gint64 free_space(const struct limit_order *order)
{
	struct statvfs fs;

	if (order->disk_folders->len == 0 || statvfs(order->disk_folders->pdata[0], &fs) != 0)
		return 0;
	return (gint64)(fs.f_bavail * fs.f_frsize);
}

void disk_meter_init(struct disk_meter *meter, const struct limit_order *order)
{
	*meter = (struct disk_meter){ .free = free_space(order) };
}

/* Adds the files of one process that have no name any more, by their inodes. */
static gint64 measure_unnamed_files(const char *process, dev_t disk, GHashTable *seen)
{
	g_autofree char *folder = g_build_filename(process, "fd", NULL);
	g_auto(GStrv) descriptors = file_list(folder);
	gint64 bytes = 0;

	for (char **descriptor = descriptors; *descriptor; descriptor++) {
		g_autofree char *path = g_build_filename(folder, *descriptor, NULL);
		struct stat st;
		if (stat(path, &st) != 0 || st.st_nlink > 0 || st.st_dev != disk)
			continue;
		if (g_hash_table_add(seen, GSIZE_TO_POINTER(st.st_ino)))
			bytes += st.st_blocks * S_BLKSIZE;
	}
	return bytes;
}

static gint64 measure_disk(const char *root, const struct limit_order *order)
{
	gint64 bytes = 0;
	struct stat disk;

	for (guint i = 0; i < order->disk_folders->len; i++)
		bytes += file_tree_size_since(order->disk_folders->pdata[i], order->since);
	if (!root || stat(order->disk_folders->pdata[0], &disk) != 0)
		return bytes;

	g_autoptr(GPtrArray) processes = list_processes(root);
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	for (guint i = 0; i < processes->len; i++)
		bytes += measure_unnamed_files(processes->pdata[i], disk.st_dev, seen);
	return bytes;
}

bool usage_exceeds_disk(struct disk_meter *meter, const char *root, const struct limit_order *order)
{
	const gint64 limit = order->disk_mb * BYTES_PER_MB;
	const gint64 free_now = free_space(order);

	meter->lost += MAX(meter->free - free_now, 0);
	meter->free = free_now;
	if (meter->lost <= MIN(limit - meter->measured, limit / COUNTS_PER_LIMIT))
		return false;
	meter->measured = measure_disk(root, order);
	meter->lost = 0;
	return meter->measured > limit;
}
