#include "sandbox/trial_note.h"

#include "base/file.h"
#include "base/text.h"
#include "sandbox/bwrap.h"
#include "sandbox/kernel_file.h"

#include <stdint.h>
#include <unistd.h>

#define NOTE_FILE "sandbox-trial"
#define LARGEST_NOTE 4096

static void add_program(GString *text, const char *path)
{
	struct stat st;

	if (path && stat(path, &st) == 0)
		g_string_append_printf(text, "%ju %jd.%ld\n", (uintmax_t)st.st_ino,
				       (intmax_t)st.st_ctim.tv_sec, st.st_ctim.tv_nsec);
}

static void add_namespace(GString *text, const char *path)
{
	g_autofree char *name = g_file_read_link(path, NULL);

	g_string_append_printf(text, "%s\n", text_or(name, ""));
}

static void add_kernel_file(GString *text, const char *folder, const char *name)
{
	g_autofree char *content = kernel_file_read(folder, name);

	g_string_append_printf(text, "%s\n", content);
}

/* Describes what the outcome of a trial depends on. The caller frees. */
static char *describe_conditions(void)
{
	g_autofree char *bwrap = g_find_program_in_path(BWRAP_PROGRAM);
	GString *text = g_string_new(NULL);

	add_kernel_file(text, "/proc/sys/kernel/random", "boot_id");
	add_kernel_file(text, "/proc/sys/kernel", "apparmor_restrict_unprivileged_userns");
	add_kernel_file(text, "/proc/sys/kernel", "unprivileged_userns_clone");
	add_kernel_file(text, "/proc/sys/user", "max_user_namespaces");
	add_kernel_file(text, "/proc/self/attr", "current");
	add_namespace(text, "/proc/self/ns/user");
	add_namespace(text, "/proc/self/ns/mnt");
	add_program(text, bwrap);
	add_program(text, "/proc/self/exe");
	return g_string_free(text, FALSE);
}

bool trial_note_holds(const struct workspace *workspace)
{
	g_autofree char *path = workspace_path(workspace, NOTE_FILE);
	g_autofree char *noted = file_read_text(path, LARGEST_NOTE, NULL);
	g_autofree char *conditions = describe_conditions();

	return text_is(noted, conditions);
}

void trial_note_write(const struct workspace *workspace)
{
	g_autofree char *path = workspace_path(workspace, NOTE_FILE);
	g_autofree char *conditions = describe_conditions();

	file_save(path, span_of(conditions), FILE_CACHED, NULL);
}

void trial_note_remove(const struct workspace *workspace)
{
	g_autofree char *path = workspace_path(workspace, NOTE_FILE);

	unlink(path);
}
