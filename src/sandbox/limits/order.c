#include "sandbox/limits/order.h"

#include "base/text.h"

/* Every folder's path is absolute, so none can be taken for this. */
#define END_OF_LIST "--"
/* People write a row of nines for "no limit", and that must not overflow when it becomes bytes. */
#define MOST_MB ((gint64)1 << 40)
#define MOST_PROCESSES ((gint64)1 << 22) /* the kernel refuses a higher pids.max */

enum order_argument {
	ORDER_MEMORY,
	ORDER_PROCESSES,
	ORDER_DISK,
	ORDER_SINCE,
	ORDER_REPORT,
	ORDER_LISTS,
};

void limit_order_find_folders(struct limit_order *order, const struct mount_list *mounts)
{
	bool has_temporary_layer = false;

	order->memory_folders = g_ptr_array_new();
	order->disk_folders = g_ptr_array_new();
	g_ptr_array_add(order->memory_folders, (char *)"/");
	for (size_t i = 0; i < mount_list_count(mounts); i++) {
		const struct mount *mount = mount_list_at(mounts, i);
		if (mount->kind == MOUNT_WRITABLE)
			g_ptr_array_add(order->disk_folders, (char *)mount->source);
		if (mount->kind == MOUNT_LAYERED_KEPT)
			g_ptr_array_add(order->disk_folders, (char *)mount->upper);
		if (mount->kind == MOUNT_HIDDEN_FOLDER || mount->kind == MOUNT_DEVICES)
			g_ptr_array_add(order->memory_folders, (char *)mount->target);
		/* All temporary layers write to one file system, so the first stands for them all.
		 */
		if (mount->kind == MOUNT_LAYERED && !has_temporary_layer) {
			g_ptr_array_add(order->memory_folders, (char *)mount->target);
			has_temporary_layer = true;
		}
	}
}

void limit_order_clear(struct limit_order *order)
{
	g_clear_pointer(&order->memory_folders, g_ptr_array_unref);
	g_clear_pointer(&order->disk_folders, g_ptr_array_unref);
}

static void add_number(GStrvBuilder *argv, gint64 number)
{
	g_autofree char *text = g_strdup_printf("%" G_GINT64_FORMAT, number);

	g_strv_builder_add(argv, text);
}

static void add_list(GStrvBuilder *argv, const GPtrArray *list)
{
	for (guint i = 0; i < list->len; i++)
		g_strv_builder_add(argv, list->pdata[i]);
	g_strv_builder_add(argv, END_OF_LIST);
}

void limit_order_add_arguments(const struct limit_order *order, GStrvBuilder *argv)
{
	add_number(argv, MIN(order->memory_mb, MOST_MB));
	add_number(argv, MIN(order->processes, MOST_PROCESSES));
	add_number(argv, MIN(order->disk_mb, MOST_MB));
	add_number(argv, order->since);
	g_strv_builder_add(argv, text_or(order->report, ""));
	add_list(argv, order->memory_folders);
	add_list(argv, order->disk_folders);
}

/* Returns the arguments after the list, or NULL if it has no end. */
static char **parse_list(char **args, GPtrArray *list)
{
	for (; *args; args++) {
		if (text_is(*args, END_OF_LIST))
			return args + 1;
		g_ptr_array_add(list, *args);
	}
	return NULL;
}

char **limit_order_parse(struct limit_order *order, char **args)
{
	if (g_strv_length(args) < ORDER_LISTS)
		return NULL;

	*order = (struct limit_order){
		.memory_mb = g_ascii_strtoll(args[ORDER_MEMORY], NULL, 10),
		.processes = g_ascii_strtoll(args[ORDER_PROCESSES], NULL, 10),
		.disk_mb = g_ascii_strtoll(args[ORDER_DISK], NULL, 10),
		.since = g_ascii_strtoll(args[ORDER_SINCE], NULL, 10),
		.report = text_or(args[ORDER_REPORT], NULL),
		.memory_folders = g_ptr_array_new(),
		.disk_folders = g_ptr_array_new(),
	};

	char **rest = parse_list(args + ORDER_LISTS, order->memory_folders);
	if (!rest)
		return NULL;
	return parse_list(rest, order->disk_folders);
}
