#include "sandbox/places.h"

#include "base/embedded.h"
#include "base/file.h"
#include "base/text.h"

#include <glob.h>

#define LARGEST_SETTINGS (1 << 20)

/* Returns the path that a tool's settings file gives for this place, or NULL. */
static char *place_in_settings(const cJSON *place)
{
	g_autofree char *path = place_expand(json_string(place, "file"));
	g_autofree char *text = NULL;
	g_autoptr(GMatchInfo) match = NULL;

	if (path)
		text = file_read_text(path, LARGEST_SETTINGS, NULL);
	if (!text)
		return NULL;

	g_autoptr(GRegex) regex =
		g_regex_new(json_string(place, "setting"), G_REGEX_MULTILINE, 0, NULL);
	if (!g_regex_match(regex, text, 0, &match))
		return NULL;

	g_autofree char *given = g_match_info_fetch(match, 1);
	return file_expand(given, "/");
}

static char *named_place(const char *name)
{
	const cJSON *place = json_get(json_get(embedded_yaml("sandbox.yaml"), "places"), name);
	const char *value = g_getenv(name);

	/* Of a list such as GOPATH, tools write to the first folder. */
	if (value && g_path_is_absolute(value))
		return g_strndup(value, strcspn(value, ":"));
	if (!place)
		return NULL;
	if (json_has(place, "setting")) {
		char *moved = place_in_settings(place);
		if (moved)
			return moved;
	}
	return place_expand(json_string(place, "default"));
}

char *place_expand(const char *pattern)
{
	if (*pattern != '$')
		return file_expand(pattern, "/");

	const char *rest = pattern + strcspn(pattern, "/");
	g_autofree char *name = g_strndup(pattern + 1, (size_t)(rest - pattern) - 1);
	g_autofree char *folder = named_place(name);
	if (!folder)
		return NULL;

	g_autofree char *path = g_strconcat(folder, rest, NULL);
	return g_canonicalize_filename(path, "/");
}

char **place_matches(const char *pattern)
{
	g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
	g_autofree char *full = place_expand(pattern);
	glob_t found = { 0 };

	if (!full)
		return g_strv_builder_end(paths);
	if (file_exists(full))
		g_strv_builder_add(paths, full);
	else if (strpbrk(full, "*?["))
		glob(full, 0, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++)
		g_strv_builder_add(paths, found.gl_pathv[i]);
	globfree(&found);
	return g_strv_builder_end(paths);
}
