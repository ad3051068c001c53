#include "sandbox/registries.h"

#include "base/embedded.h"
#include "base/file.h"
#include "base/mask.h"
#include "base/text.h"
#include "config/secrets.h"
#include "sandbox/places.h"

#include <fnmatch.h>

#define LARGEST_FILE (1 << 20)

static const cJSON *table(const char *name)
{
	return json_get(embedded_yaml("registries.yaml"), name);
}

static GRegex *compile(const char *pattern)
{
	g_autoptr(GError) error = NULL;
	GRegex *regex = g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, &error);

	if (!regex)
		g_error("data/registries.yaml: %s", error->message);
	return regex;
}

/* If the search itself fails, nothing of the text is left. */
static void replace_all(char **text, const char *pattern, const char *replacement)
{
	g_autoptr(GRegex) regex = compile(pattern);
	char *replaced = g_regex_replace(regex, *text, -1, 0, replacement, 0, NULL);

	text_take(text, replaced ? replaced : g_strdup(""));
}

/* Returns NULL if a secret is left when the logins are taken out of the text's addresses. */
static char *without_logins(const struct config *config, const char *text)
{
	g_auto(GStrv) secrets = secrets_known(config);
	g_autofree char *cleaned = g_strdup(text);
	const cJSON *login;

	cJSON_ArrayForEach(login, table("logins"))
		replace_all(&cleaned, json_string(login, "find"), json_string(login, "put"));
	if (secret_in_text(span_of(cleaned)))
		return NULL;
	return mask_copy_for_person(text_list(secrets), cleaned);
}

/* Returns the parts of `text` that the entry keeps, each on lines of its own. */
static GString *kept_parts(const cJSON *entry, const char *text)
{
	g_autoptr(GRegex) keep = compile(json_string(entry, "keep"));
	g_autoptr(GMatchInfo) match = NULL;
	g_autofree char *rest = g_strdup(text);
	GString *kept = g_string_new(NULL);

	if (json_has(entry, "remove"))
		replace_all(&rest, json_string(entry, "remove"), "");
	for (g_regex_match(keep, rest, 0, &match); g_match_info_matches(match);
	     g_match_info_next(match, NULL)) {
		g_autofree char *part = g_match_info_fetch(match, 0);
		g_string_append_printf(kept, "%s\n", part);
	}
	return kept;
}

/* Returns what a command may read of the file, or NULL if that is nothing. */
static char *kept_text(const struct config *config, const cJSON *entry, const char *path)
{
	g_autofree char *text = file_read_text(path, LARGEST_FILE, NULL);

	if (!text)
		return NULL;

	g_autoptr(GString) kept = kept_parts(entry, text);
	if (kept->len == 0)
		return NULL;
	if (json_has(entry, "unless")) {
		g_autoptr(GRegex) unless = compile(json_string(entry, "unless"));
		if (g_regex_match(unless, kept->str, 0, NULL))
			return NULL;
	}
	g_string_prepend(kept, text_or(json_string(entry, "before"), ""));
	g_string_append(kept, text_or(json_string(entry, "after"), ""));
	return without_logins(config, kept->str);
}

/* The file is named by its content, so processes with other settings do not disturb each other. */
static char *save_text(const struct workspace *workspace, const char *text)
{
	g_autofree char *sum = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
	g_autofree char *path = workspace_path(workspace, "registries/%s", sum);

	if (!file_exists(path) && !file_save(path, span_of(text), FILE_CACHED, NULL))
		return NULL;
	return g_steal_pointer(&path);
}

/* Returns the entry's line for a place, or NULL if it has none or the place does not exist. */
static char *place_line(const cJSON *entry)
{
	if (!json_has(entry, "place"))
		return NULL;

	g_autofree char *place = place_expand(json_string(entry, "place"));
	if (!file_exists(place))
		return NULL;
	return g_strconcat(json_string(entry, "placeKey"), "=", place, "\n", NULL);
}

/* Commands would see the original, because they see the cache that it is in. */
static bool must_be_covered(const cJSON *entry, const char *path)
{
	return json_bool(entry, "inCache", false) && file_exists(path);
}

static void add_file(const struct workspace *workspace, const struct visible *visible,
		     const cJSON *entry, const char *path, struct mount_list *mounts)
{
	g_autofree char *target = place_expand(text_or(json_string(entry, "at"), path));

	/* The user has opened the file itself, as with sandboxRead. */
	if (visible_has(visible, target))
		return;
	/* Nothing can be mounted on a link. */
	if (must_be_covered(entry, path) && g_file_test(path, G_FILE_TEST_IS_SYMLINK))
		return;

	g_autofree char *kept = kept_text(workspace->config, entry, path);
	g_autofree char *line = place_line(entry);
	g_autofree char *text = g_strconcat(text_or(kept, ""), line, NULL);
	if (text_empty(text) && !must_be_covered(entry, path))
		return;

	g_autofree char *saved = save_text(workspace, text);
	if (saved)
		mount_list_add(mounts, (struct mount){ MOUNT_READ_ONLY_IF_PRESENT, saved, target });
}

void registries_add_mounts(const struct workspace *workspace, const struct visible *visible,
			   struct mount_list *mounts)
{
	const cJSON *entry;

	cJSON_ArrayForEach(entry, table("files")) {
		g_auto(GStrv) paths = place_matches(json_string(entry, "file"));
		if (!*paths && json_has(entry, "place")) {
			g_autofree char *missing = place_expand(json_string(entry, "file"));
			add_file(workspace, visible, entry, missing, mounts);
		}
		for (char **path = paths; *path; path++)
			if (!visible_forbids(visible, *path))
				add_file(workspace, visible, entry, *path, mounts);
	}
}

static bool has_login_and_host(const char *path, const char *host)
{
	g_autofree char *text = file_read_text(path, LARGEST_FILE, NULL);

	return text && strstr(text, host) && hiding_sees_login(span_of(text));
}

char *registries_file_with_login(const struct visible *visible, const char *host)
{
	const cJSON *entry;

	cJSON_ArrayForEach(entry, table("files")) {
		g_auto(GStrv) paths = place_matches(json_string(entry, "file"));
		for (char **path = paths; *path; path++)
			if (!visible_has(visible, *path) && has_login_and_host(*path, host))
				return g_strdup(*path);
	}
	return NULL;
}

static bool names_registry(const char *name)
{
	const cJSON *pattern;

	cJSON_ArrayForEach(pattern, table("variables"))
		if (fnmatch(pattern->valuestring, name, 0) == 0)
			return true;
	return false;
}

char **registries_add_variables(const struct config *config, char **env)
{
	g_auto(GStrv) names = g_listenv();

	for (char **name = names; *name; name++) {
		if (!names_registry(*name))
			continue;

		g_autofree char *value = without_logins(config, text_or(g_getenv(*name), ""));
		if (value)
			env = g_environ_setenv(env, *name, value, FALSE);
	}
	return env;
}
