#include "worker/builtin/files/access.h"

#include "base/file.h"
#include "base/mask.h"
#include "base/text.h"
#include "plan/scope.h"
#include "workcopy/copy_session.h"
#include "worker/builtin/saved_output.h"
#include "worker/unmask.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define MAX_FILE ((size_t)64 << 20)
#define TMP "/tmp"

static char *path_from(const char *folder, const char *full)
{
	if (text_is(full, folder))
		return g_strdup(".");
	return g_strdup(full + strlen(folder) + 1);
}

/* If the project is itself below /tmp, a path that starts like its own is more likely a mistake. */
static bool is_in_tmp_of_session(const struct workspace *workspace, const char *full)
{
	if (!workspace->config->sandbox || !file_is_within(full, TMP))
		return false;
	if (text_is(full, TMP))
		return true;

	g_autofree char *top =
		g_strndup(full, (size_t)(strchrnul(full + strlen(TMP "/"), '/') - full));
	return !file_is_within(workspace->root, top);
}

bool file_tool_resolve_path(struct tool_use *use, GError **err)
{
	const char *given = text_or(json_string(use->args, "path"), ".");
	const struct workspace *workspace = use->work->workspace;
	g_autofree char *full = g_canonicalize_filename(given, workspace->root);

	use->path = saved_output_name(use->work, given);
	if (use->path) {
		use->place = PLACE_SAVED_OUTPUT;
		return true;
	}
	if (file_is_within(full, workspace->root)) {
		use->path = path_from(workspace->root, full);
		if (!copy_folder(use->work->copy, err))
			return false;
		use->place = copy_layer_at(use->work->copy, use->path) ? PLACE_LAYER : PLACE_COPY;
		return true;
	}
	if (g_path_is_absolute(given) && is_in_tmp_of_session(workspace, full)) {
		use->path = path_from(TMP, full);
		use->place = PLACE_TMP;
		return true;
	}
	return fail(err, ERR_FAILED, "%s is outside the project; use a path from its root", given);
}

bool file_tool_needs_session(const struct tool_use *use)
{
	return use->place == PLACE_LAYER || use->place == PLACE_TMP;
}

int access_open_root(const struct tool_use *use, GError **err)
{
	if (use->place == PLACE_LAYER)
		return copy_session_open_folder(use->work->copy, use->work->workspace->root, err);
	if (use->place == PLACE_TMP)
		return copy_session_open_folder(use->work->copy, TMP, err);
	if (use->place == PLACE_SAVED_OUTPUT) {
		g_autofree char *saved = saved_output_folder(use->work);
		const int fd = file_open_folder(saved);
		if (fd < 0)
			error_set(err, ERR_FAILED, "no command's output has been saved");
		return fd;
	}

	const char *folder = copy_folder(use->work->copy, err);
	if (!folder)
		return -1;
	const int fd = file_open_folder(folder);
	if (fd < 0)
		error_set_errno(err, "cannot open the work copy");
	return fd;
}

static int open_beneath(int root, const char *path, int flags, GError **err)
{
	const int fd = file_open_beneath(root, path, flags | O_NONBLOCK | O_NOCTTY, 0666);

	if (fd >= 0)
		return fd;
	if (errno == EXDEV)
		error_set(err, ERR_FAILED, "%s leads outside the project", path);
	else if (errno == ELOOP)
		error_set(err, ERR_FAILED, "%s goes through a symlink; name the real file", path);
	else
		error_set_errno(err, "cannot open %s", path);
	return -1;
}

int access_open(int root, const char *path, GError **err)
{
	return open_beneath(root, path, O_RDONLY, err);
}

char *access_shown_path(const struct tool_use *use, const char *path)
{
	if (use->place == PLACE_TMP)
		return g_canonicalize_filename(path, TMP);
	if (use->place != PLACE_SAVED_OUTPUT)
		return g_strdup(path);

	g_autofree char *place = saved_output_place(use->work);
	return g_canonicalize_filename(path, place);
}

static bool is_on_same_device(int root, const struct stat *file)
{
	struct stat st;

	return fstat(root, &st) == 0 && st.st_dev == file->st_dev;
}

static int open_plain_file(const struct tool_use *use, int root, const char *path, int flags,
			   GError **err)
{
	int fd = open_beneath(root, path, flags, err);
	struct stat st;

	if (fd < 0)
		return -1;
	if (fstat(fd, &st) != 0 || !S_ISREG(st.st_mode)) {
		error_set(err, ERR_FAILED, "%s is not a plain file; list_files shows folders",
			  path);
		file_close(&fd);
	} else if (use->place == PLACE_TMP && !is_on_same_device(root, &st)) {
		/* It is in a folder of the host, where we may have more rights than commands. */
		error_set(err, ERR_FAILED, "only run_command reaches " TMP "/%s", path);
		file_close(&fd);
	}
	return fd;
}

/* Saved output may be very large. It only grows, so it is safe to map. */
static GBytes *map_saved_output(int fd, const char *path, GError **err)
{
	g_autoptr(GMappedFile) mapped = g_mapped_file_new_from_fd(fd, FALSE, NULL);

	if (!mapped)
		return fail_null(err, ERR_FAILED, "cannot read %s; try run_command", path);
	return g_mapped_file_get_bytes(mapped);
}

bool access_read(const struct tool_use *use, int root, const char *path, struct file_text *file,
		 GError **err)
{
	autofd int fd = open_plain_file(use, root, path, O_RDONLY, err);

	if (fd < 0)
		return false;

	GBytes *bytes = use->place == PLACE_SAVED_OUTPUT ? map_saved_output(fd, path, err)
							 : file_read_fd(fd, path, MAX_FILE, err);
	if (!bytes)
		return false;
	file_text_init(file, bytes);
	return true;
}

void access_mask(const struct tool_use *use, struct file_text *file)
{
	const char *const *secrets = use->work->secrets;

	/* Output is masked when it is saved. */
	if (use->place == PLACE_SAVED_OUTPUT || !secrets || !*secrets)
		return;

	GString *masked = g_string_new_len(file->text.start, (gssize)file->text.len);
	mask_for_model(secrets, masked);
	g_bytes_unref(file->storage);
	file->storage = g_string_free_to_bytes(masked);
	file->text = span_of_bytes(file->storage);
}

bool access_check_scope(const struct tool_use *use, GError **err)
{
	g_auto(GStrv) scopes = json_texts(use->work->spec->scopes);
	g_autofree char *allowed = g_strjoinv(", ", scopes);

	if (use->place == PLACE_TMP)
		return true;
	if (use->place == PLACE_SAVED_OUTPUT)
		return fail(err, ERR_FAILED, "the saved output of commands cannot be changed");
	if (!scope_covers(use->work->spec->scopes, use->path))
		return fail(err, ERR_FAILED,
			    "%s is outside this task's write scopes (%s). If it must change, say "
			    "so in your report",
			    use->path, allowed);
	return true;
}

static void make_parents(int root, const char *path)
{
	for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
		g_autofree char *folder = g_strndup(path, (size_t)(slash - path));
		g_autofree char *above = g_path_get_dirname(folder);
		g_autofree char *name = g_path_get_basename(folder);
		autofd int parent = file_open_folder_beneath(root, above);
		if (parent >= 0)
			mkdirat(parent, name, 0777);
	}
}

/* No part of the path may be a symlink, or the scopes would say nothing about where it leads. */
bool access_write(const struct tool_use *use, const struct file_text *before, struct span text,
		  GError **err)
{
	if (!access_check_scope(use, err))
		return false;
	if (unmask_change_has_mask(use->work->workspace->config, before->text, text))
		return fail(err, ERR_FAILED,
			    "this would put a mask in the place of a real value in %s, so nothing "
			    "was written. Read the file again, and copy its text exactly",
			    use->path);
	g_autoptr(GString) bytes = file_text_encode(before, text, err);
	if (!bytes)
		return false;
	autofd int root = access_open_root(use, err);
	if (root < 0)
		return false;
	make_parents(root, use->path);
	autofd int fd = open_plain_file(use, root, use->path, O_WRONLY | O_CREAT | O_NOFOLLOW, err);
	if (fd < 0)
		return false;
	if (ftruncate(fd, 0) != 0 || !file_write_all(fd, span_of_string(bytes)))
		return fail_errno(err, "cannot write %s", use->path);
	return true;
}
