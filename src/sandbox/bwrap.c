#include "sandbox/bwrap.h"

#include "base/embedded.h"
#include "sandbox/kernel_file.h"

#define APPARMOR_PROFILE "/etc/apparmor.d/bwrap"

#include <errno.h>
#include <unistd.h>

char *bwrap_remedy(void)
{
	g_autofree char *restricted =
		kernel_file_read("/proc/sys/kernel", "apparmor_restrict_unprivileged_userns");
	g_autofree char *program = g_find_program_in_path(BWRAP_PROGRAM);
	g_autofree char *profile = g_strchomp(g_strdup(embedded_text("bwrap.apparmor")));

	if (*restricted != '1' || !program)
		return g_strdup("Install bubblewrap and allow unprivileged user namespaces; "
				"dshboard-safety(7) has the steps");
	return g_strdup_printf(
		"AppArmor keeps user namespaces from bubblewrap. To allow them, for "
		"every program that uses it, run: echo '%s' | sudo tee " APPARMOR_PROFILE
		" && sudo apparmor_parser -r " APPARMOR_PROFILE,
		profile);
}

pid_t bwrap_first_process(const char *status)
{
	g_autoptr(cJSON) first_line =
		json_parse((struct span){ status, strcspn(status, "\n") }, NULL);

	return (pid_t)json_int(first_line, "child-pid", 0);
}

/* It writes one object, in several pieces. */
pid_t bwrap_read_first_process(int info)
{
	char text[1024] = "";
	size_t length = 0;

	while (!memchr(text, '}', length)) {
		const ssize_t got =
			TEMP_FAILURE_RETRY(read(info, text + length, sizeof(text) - length));
		if (got <= 0)
			return 0;
		length += (size_t)got;
	}

	g_autoptr(cJSON) object = json_parse((struct span){ text, length }, NULL);
	return (pid_t)json_int(object, "child-pid", 0);
}

static void add_mount(GStrvBuilder *argv, const struct mount *mount)
{
	const char *source = mount->source, *target = mount->target;

	switch (mount->kind) {
	case MOUNT_READ_ONLY:
		g_strv_builder_add_many(argv, "--ro-bind", source, target, NULL);
		break;
	case MOUNT_READ_ONLY_IF_PRESENT:
		g_strv_builder_add_many(argv, "--ro-bind-try", source, target, NULL);
		break;
	case MOUNT_WRITABLE:
		g_strv_builder_add_many(argv, "--bind", source, target, NULL);
		break;
	case MOUNT_LAYERED:
		g_strv_builder_add_many(argv, "--overlay-src", source, "--tmp-overlay", target,
					NULL);
		break;
	case MOUNT_LAYERED_KEPT:
		g_strv_builder_add_many(argv, "--overlay-src", source, "--overlay", mount->upper,
					mount->work, target, NULL);
		break;
	case MOUNT_SYMLINK:
		g_strv_builder_add_many(argv, "--symlink", source, target, NULL);
		break;
	case MOUNT_HIDDEN_FILE:
		g_strv_builder_add_many(argv, "--ro-bind", "/dev/null", target, NULL);
		break;
	case MOUNT_HIDDEN_FOLDER:
		g_strv_builder_add_many(argv, "--tmpfs", target, NULL);
		break;
	case MOUNT_FOLDER:
		g_strv_builder_add_many(argv, "--dir", target, NULL);
		break;
	case MOUNT_PROCESSES:
		g_strv_builder_add_many(argv, "--proc", target, NULL);
		break;
	case MOUNT_DEVICES:
		g_strv_builder_add_many(argv, "--dev", target, NULL);
		break;
	}
}

void bwrap_add_arguments(GStrvBuilder *argv, const struct mount_list *mounts,
			 enum bwrap_network network, const char *start_folder)
{
	g_strv_builder_add_many(argv, BWRAP_PROGRAM, "--unshare-all", "--die-with-parent",
				"--new-session", "--cap-drop", "ALL", NULL);
	g_strv_builder_add_many(argv, "--seccomp", G_STRINGIFY(BWRAP_FILTER_FD), "--json-status-fd",
				G_STRINGIFY(BWRAP_STATUS_FD), NULL);
	if (network == BWRAP_NETWORK_SHARED)
		g_strv_builder_add(argv, "--share-net");
	if (network == BWRAP_NETWORK_SERVED)
		g_strv_builder_add_many(argv, "--info-fd", G_STRINGIFY(BWRAP_INFO_FD), "--block-fd",
					G_STRINGIFY(BWRAP_BLOCK_FD), NULL);
	for (size_t i = 0; i < mount_list_count(mounts); i++)
		add_mount(argv, mount_list_at(mounts, i));
	if (start_folder)
		g_strv_builder_add_many(argv, "--chdir", start_folder, NULL);
	g_strv_builder_add(argv, "--");
}
