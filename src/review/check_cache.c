#include "review/check_cache.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "workcopy/file_times.h"

#include <fcntl.h>
#include <unistd.h>

#define FOLDER "checked"
#define PASSED 'p'
#define FAILED 'f'

/*
 * We do not notice all that changes on the machine, so entries expire. A failure does so sooner,
 * because a person often mends it.
 */
#define PASS_LIFE_SECONDS ((time_t)24 * 60 * 60)
#define FAILURE_LIFE_SECONDS ((time_t)60 * 60)

static char *entry_path(const struct check_run *run)
{
	static const char *const settings[] = { "sandbox", "sandboxRead", "sandboxEnv", "launcher",
						"commandTimeoutMs" };
	g_autoptr(cJSON) key = json_object("tree", run->tree, "path", g_getenv("PATH"), NULL);
	g_autofree char *installs = g_strdup_printf("%" G_GUINT64_FORMAT, run->installs.signature);

	json_set_string(key, "installs", installs);
	json_set(key, "commands", json_from_texts(run->commands));
	if (run->copy_setup)
		copy_setup_add_to_json(run->copy_setup, key);
	for (size_t i = 0; i < COUNT(settings); i++)
		json_set_copy(key, settings[i],
			      json_get(run->workspace->config->tree, settings[i]));

	g_autofree char *text = json_print(key);
	g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
	return workspace_path(run->workspace, FOLDER "/%s", hash);
}

static bool is_older_than(const char *path, time_t seconds)
{
	struct stat status;

	return stat(path, &status) != 0 || clock_now() / 1000 - status.st_mtime > seconds;
}

/* Only failures are compared with outside installs: that is slow, and seldom affects a pass. */
static bool may_have_been_mended(const char *path)
{
	struct stat status;

	if (is_older_than(path, FAILURE_LIFE_SECONDS) || stat(path, &status) != 0)
		return true;
	return installs_outside_since(time_modified(&status));
}

enum check_ending *check_cache_find(const struct check_run *run)
{
	const guint count = g_strv_length((char **)run->commands);
	g_autofree char *path = entry_path(run);
	g_autofree char *letters = file_read_text(path, count, NULL);

	if (!letters || strlen(letters) != count)
		return NULL;
	if (is_older_than(path, PASS_LIFE_SECONDS))
		return NULL;
	if (strchr(letters, FAILED) && may_have_been_mended(path))
		return NULL;

	enum check_ending *endings = g_new(enum check_ending, count);
	for (guint i = 0; i < count; i++)
		endings[i] = letters[i] == PASSED ? CHECK_PASSED : CHECK_FAILED;
	return endings;
}

static void remove_expired(const struct workspace *workspace)
{
	g_autofree char *folder = workspace_path(workspace, FOLDER);
	g_auto(GStrv) names = file_list(folder);

	for (char **name = names; *name; name++) {
		g_autofree char *path = g_build_filename(folder, *name, NULL);
		if (is_older_than(path, PASS_LIFE_SECONDS))
			unlink(path);
	}
}

void check_cache_store(const struct check_run *run, const enum check_ending *endings)
{
	g_autofree char *path = entry_path(run);
	g_autoptr(GString) letters = g_string_new(NULL);

	for (guint i = 0; run->commands[i]; i++)
		g_string_append_c(letters, endings[i] == CHECK_PASSED ? PASSED : FAILED);
	remove_expired(run->workspace);
	file_save(path, span_of_string(letters), FILE_CACHED, NULL);

	/* The entry is as old as its run, so that an install during the run counts too. */
	const struct timespec started = time_to_timespec(run->installs.time);
	utimensat(AT_FDCWD, path, (struct timespec[]){ started, started }, 0);
}
