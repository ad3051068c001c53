#include "worker/agent/user_setup.h"

#include "base/embedded.h"
#include "base/file.h"
#include "base/mask.h"
#include "base/text.h"
#include "base/text_array.h"
#include "sandbox/mount_program.h"
#include "worker/agent/home.h"

#include <fcntl.h>

#define MAX_NOTES_BYTES 65536
#define MAX_NAMED 20
/* The group is the path from the home folder, which stands for %s. */
#define PATH_IN_HOME "(?:~|\\$HOME|\\$\\{HOME\\}|%s)[\\\\\"]*/+([^\\s\"'`\\\\;|&<>(),]+)"
/* The group is the quoted value of a "command", in JSON or TOML. */
#define COMMAND_VALUE "\\bcommand\"?\\s*[:=]\\s*(\"(?:[^\"\\\\]|\\\\.)*+\"|'[^']*')"

/* Whether the workspace has that path and the copy has not, as when git ignores it. */
static bool is_only_in_workspace(const struct worker_context *work, const char *path)
{
	const char *folder = copy_folder(work->copy, NULL);
	struct stat st;

	if (!folder)
		return false;
	g_autofree char *original = g_build_filename(work->workspace->root, path, NULL);
	g_autofree char *copy = g_build_filename(folder, path, NULL);
	return file_exists(original) && lstat(copy, &st) != 0;
}

/* A link is not followed, because one that came with a clone could lead to any private file. */
static GBytes *read_notes(const struct worker_context *work, const char *name)
{
	g_autofree char *path = g_build_filename(work->workspace->root, name, NULL);
	autofd int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);

	if (fd < 0)
		return NULL;
	return file_read_fd(fd, name, MAX_NOTES_BYTES, NULL);
}

void user_setup_append_notes(GString *prompt, const struct worker_context *work)
{
	const char *name = json_string(work->agent, "localNotes");

	if (!name || !is_only_in_workspace(work, name))
		return;

	g_autoptr(GBytes) bytes = read_notes(work, name);
	if (!bytes) {
		log_print(work->log, LOG_NOTICE,
			  "%s is not given %s, which is a link, unreadable or over 64 KiB",
			  work->agent->string, name);
		return;
	}
	const struct span notes = span_of_bytes(bytes);
	g_autofree char *valid = g_utf8_make_valid(notes.start, (gssize)notes.len);
	g_autofree char *masked = mask_copy_for_model(work->secrets, valid);
	g_string_append_printf(prompt, "\n\n## THE USER'S NOTES (%s)\n%s\n", name,
			       g_strchomp(masked));
}

/* `key` is the setting that would give it what is named. */
static void log_names(const struct worker_context *work, const GPtrArray *names, const char *what,
		      const char *key)
{
	g_autoptr(GString) list = g_string_new(NULL);

	for (guint i = 0; i < MIN(names->len, MAX_NAMED); i++)
		g_string_append_printf(list, "%s%s", i ? ", " : "", (const char *)names->pdata[i]);
	if (names->len > MAX_NAMED)
		g_string_append_printf(list, " and %u more", names->len - MAX_NAMED);
	if (names->len)
		log_print(work->log, LOG_NOTICE, "%s is not given %s: %s; '%s' adds them",
			  work->agent->string, what, list->str, key);
}

static bool has_variable(const char *const *items, const char *name)
{
	for (; *items; items++)
		if (g_str_has_prefix(*items, name) && strcspn(*items, "=") == strlen(name))
			return true;
	return false;
}

static bool moves_a_folder(const char *name)
{
	const cJSON *row;

	cJSON_ArrayForEach(row, json_get(embedded_yaml("agents.yaml"), "movedBy"))
		if (text_is(row->valuestring, name))
			return true;
	return false;
}

static GPtrArray *missing_variables(const struct worker_context *work,
				    const struct sandbox_spec *spec)
{
	const char *pattern = json_string(work->agent, "ownVariables");
	GPtrArray *missing = g_ptr_array_new_with_free_func(g_free);
	g_auto(GStrv) listed = json_texts(json_get(work->agent, "env"));
	g_auto(GStrv) names = g_listenv();

	for (char **name = names; pattern && *name; name++) {
		if (!g_regex_match_simple(pattern, *name, G_REGEX_RAW, 0) || moves_a_folder(*name))
			continue;
		if (!has_variable(spec->env, *name) && !has_variable(text_list(listed), *name) &&
		    !sandbox_passes(work->pool->sandbox, *name, spec->network))
			text_array_add_once(missing, *name);
	}
	return missing;
}

static GPtrArray *missing_local_settings(const struct worker_context *work)
{
	GPtrArray *missing = g_ptr_array_new_with_free_func(g_free);
	const cJSON *path;

	cJSON_ArrayForEach(path, json_get(work->agent, "localSettings"))
		if (is_only_in_workspace(work, path->valuestring))
			text_array_add_once(missing, path->valuestring);
	return missing;
}

static bool is_listed_under(const struct worker_context *work, const char *key, const char *path)
{
	const cJSON *item;

	cJSON_ArrayForEach(item, json_get(work->agent, key)) {
		g_autofree char *listed = file_expand(item->valuestring, work->workspace->root);
		g_autofree char *folder = g_canonicalize_filename(listed, "/");
		if (file_is_within(path, folder))
			return true;
	}
	return false;
}

static bool is_visible(const struct worker_context *work, const struct sandbox_spec *spec,
		       const char *path)
{
	return file_is_within(path, work->workspace->root) ||
	       is_listed_under(work, "writable", path) || is_listed_under(work, "readable", path) ||
	       sandbox_shows(work->pool->sandbox, path, spec->network);
}

/* Settings also name files that the agent must keep away from, and those are not missed. */
static bool is_script_or_notes(const char *path)
{
	if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
		return false;
	return g_file_test(path, G_FILE_TEST_IS_EXECUTABLE) ||
	       g_regex_match_simple("\\.(sh|py|[cm]?js|ts|rb|md)$", path, G_REGEX_RAW, 0);
}

/* Returns the first group of each match. */
static GPtrArray *find_all(const char *pattern, const char *text)
{
	GPtrArray *found = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;

	for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match);
	     g_match_info_next(match, NULL))
		g_ptr_array_add(found, g_match_info_fetch(match, 1));
	return found;
}

/* The scripts and notes in the home folder that `text` names, and that the sandbox hides. */
static GPtrArray *hidden_files_in(const char *text, const struct worker_context *work,
				  const struct sandbox_spec *spec)
{
	GPtrArray *hidden = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *home = g_regex_escape_string(g_get_home_dir(), -1);
	g_autofree char *pattern = g_strdup_printf(PATH_IN_HOME, home);
	g_autoptr(GPtrArray) named = find_all(pattern, text);

	for (guint i = 0; i < named->len; i++) {
		g_autofree char *path = g_canonicalize_filename(named->pdata[i], g_get_home_dir());
		if (is_script_or_notes(path) && !is_visible(work, spec, path) &&
		    !sandbox_forbids(work->pool->sandbox, path))
			text_array_add_once(hidden, path);
	}
	return hidden;
}

static void append_settings(GString *text, const char *path)
{
	if (!g_regex_match_simple("\\.(jsonc?|toml|ya?ml|md)$", path, G_REGEX_RAW, 0))
		return;

	g_autoptr(GString) own = agent_home_read_original(path);
	if (own)
		g_string_append_printf(text, "%s\n", own->str);
}

/*
 * An agent's settings are its `writable` files, and those at the top of its `writable` folders.
 * The user's own are read, because the agent can change its copies.
 */
static char *settings_text(const struct worker_context *work)
{
	GString *text = g_string_new(NULL);
	const cJSON *item;

	cJSON_ArrayForEach(item, json_get(work->agent, "writable")) {
		g_autofree char *path = file_expand(item->valuestring, work->workspace->root);
		g_autofree char *original = agent_home_original(path);
		g_auto(GStrv) names = file_list(original);
		append_settings(text, path);
		for (char **name = names; *name; name++) {
			g_autofree char *file = g_build_filename(path, *name, NULL);
			append_settings(text, file);
		}
	}
	return g_string_free(text, FALSE);
}

/*
 * A hook that cannot run may block every prompt, so the scripts of each "command" are shown.
 * Returns the other files that the settings name.
 */
static GPtrArray *show_scripts(const struct worker_context *work, const struct sandbox_spec *spec,
			       struct mount_list *mounts)
{
	g_autofree char *settings = settings_text(work);
	g_autoptr(GPtrArray) commands = find_all(COMMAND_VALUE, settings);

	g_ptr_array_add(commands, NULL);
	g_autofree char *lines = g_strjoinv("\n", (char **)commands->pdata);
	g_autoptr(GPtrArray) scripts = hidden_files_in(lines, work, spec);
	GPtrArray *others = hidden_files_in(settings, work, spec);
	for (guint i = 0; i < scripts->len; i++) {
		guint place;
		program_show(work->pool->sandbox, scripts->pdata[i], mounts);
		if (g_ptr_array_find_with_equal_func(others, scripts->pdata[i], g_str_equal,
						     &place))
			g_ptr_array_remove_index(others, place);
	}
	return others;
}

void user_setup_pass_on(const struct worker_context *work, const struct sandbox_spec *spec,
			struct mount_list *mounts)
{
	if (!json_has(work->agent, "writable"))
		return;

	g_autofree char *home = agent_home_path(work->workspace, work->conversation_path);
	g_autofree char *mark = g_build_filename(home, "missing-logged", NULL);
	g_autofree char *env_key = g_strdup_printf("agents.%s.env", work->agent->string);
	g_autofree char *readable_key = g_strdup_printf("agents.%s.readable", work->agent->string);
	g_autoptr(GPtrArray) variables = missing_variables(work, spec);
	g_autoptr(GPtrArray) local = missing_local_settings(work);
	g_autoptr(GPtrArray) files = NULL;

	if (work->workspace->config->sandbox)
		files = show_scripts(work, spec, mounts);
	if (file_exists(mark))
		return;
	log_names(work, variables, "these variables of yours", env_key);
	log_names(work, local, "these files that git ignores", "copyIgnored");
	if (files)
		log_names(work, files, "these files that its settings name", readable_key);
	file_save(mark, span_of(""), FILE_CACHED, NULL);
}
