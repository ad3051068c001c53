#include "worker/builtin/saved_output.h"

#include "base/file.h"
#include "base/text.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#define PLACE_IN_SANDBOX "/run/output"

char *saved_output_folder(const struct worker_context *work)
{
	return g_strconcat(work->conversation_path, ".output", NULL);
}

char *saved_output_place(const struct worker_context *work)
{
	if (work->workspace->config->sandbox)
		return g_strdup(PLACE_IN_SANDBOX);
	return saved_output_folder(work);
}

char *saved_output_name(const struct worker_context *work, const char *path)
{
	g_autofree char *place = saved_output_place(work);
	g_autofree char *full = g_canonicalize_filename(path, work->workspace->root);

	if (!file_is_within(full, place))
		return NULL;

	const char *after_place = full + strlen(place);
	if (!*after_place)
		return g_strdup(".");
	return g_strdup(after_place + 1);
}

static char *path_of_new_file(const struct worker_context *work)
{
	return g_strconcat(work->conversation_path, ".output.new", NULL);
}

int saved_output_begin(const struct worker_context *work, GError **err)
{
	g_autofree char *path = path_of_new_file(work);
	const int file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);

	if (file < 0)
		error_set_errno(err, "cannot make a file for the output");
	return file;
}

char *saved_output_keep(const struct worker_context *work, GError **err)
{
	g_autofree char *folder = saved_output_folder(work);
	g_autofree char *place = saved_output_place(work);
	g_auto(GStrv) earlier = file_list(folder);
	g_autofree char *name = g_strdup_printf("%u.log", g_strv_length(earlier) + 1);
	g_autofree char *from = path_of_new_file(work);
	g_autofree char *to = g_build_filename(folder, name, NULL);

	if (!file_make_folder(folder, 0700, err))
		return NULL;
	if (rename(from, to) != 0) {
		error_set_errno(err, "cannot keep the output");
		return NULL;
	}
	return g_build_filename(place, name, NULL);
}

void saved_output_discard(const struct worker_context *work)
{
	g_autofree char *path = path_of_new_file(work);

	unlink(path);
}
