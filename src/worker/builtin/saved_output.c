#include "worker/builtin/saved_output.h"

#include "base/file.h"
#include "base/text.h"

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
	if (text_is(full, place))
		return g_strdup(".");
	return g_strdup(full + strlen(place) + 1);
}
