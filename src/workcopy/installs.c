#include "workcopy/installs.h"

#include "base/embedded.h"
#include "base/file.h"
#include "base/text.h"
#include "sandbox/places.h"
#include "workcopy/file_times.h"
#include "workcopy/survey.h"

#include <fcntl.h>
#include <fts.h>

/* A kind of ignored path that is a folder of packages is that folder's path. */
static guint64 signature_of(const struct workspace *workspace, char *const *paths)
{
	guint64 signature = 0;

	for (; paths && *paths; paths++) {
		g_autofree char *path = g_strdup(*paths);
		if (g_str_has_suffix(path, "/"))
			path[strlen(path) - 1] = '\0';

		struct ignored_path folder = { path, .is_folder = true };
		folder.role = ignored_role_of(workspace->root, &folder);
		if (folder.role == IGNORED_DEPENDENCIES)
			signature += survey_signature(workspace, &folder);
	}
	return signature;
}

struct installs_seen installs_look(const struct workspace *workspace,
				   const struct copy_setup *setup)
{
	struct installs_seen seen = { .time = g_get_real_time() * 1000 };

	if (setup)
		seen.signature = signature_of(workspace, setup->warm) +
				 signature_of(workspace, setup->copy_ignored);
	return seen;
}

/* The time of the folder itself says too little, since logs may be written beside programs. */
static bool has_program_since(const char *path, gint64 time)
{
	autofd int folder = file_open_folder(path);
	g_auto(GStrv) names = file_list(path);
	struct stat st;

	for (char **name = names; *name; name++) {
		if (fstatat(folder, *name, &st, AT_SYMLINK_NOFOLLOW) != 0 || S_ISDIR(st.st_mode))
			continue;
		if ((st.st_mode & S_IXUSR) && time_changed(&st) > time)
			return true;
	}
	return false;
}

static bool has_folder_since(char *const *roots, gint64 levels, gint64 time)
{
	FTS *walk = fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR | FTS_NOSTAT, NULL);
	bool found = false;
	struct stat st;

	if (!walk)
		return false;
	for (FTSENT *entry; !found && (entry = fts_read(walk));) {
		if (entry->fts_info != FTS_D)
			continue;
		found = stat(entry->fts_path, &st) == 0 && time_changed(&st) > time;
		if (entry->fts_level >= levels)
			fts_set(walk, entry, FTS_SKIP);
	}
	fts_close(walk);
	return found;
}

bool installs_outside_since(gint64 time)
{
	g_auto(GStrv) folders = text_split(text_or(g_getenv("PATH"), ""), ":");
	const cJSON *place;

	for (char **folder = folders; *folder; folder++)
		if (g_path_is_absolute(*folder) && has_program_since(*folder, time))
			return true;
	cJSON_ArrayForEach(place, json_get(embedded_yaml("caches.yaml"), "installs")) {
		g_auto(GStrv) roots = place_matches(json_string(place, "path"));
		if (*roots && has_folder_since(roots, json_int(place, "levels", 0), time))
			return true;
	}
	return false;
}
