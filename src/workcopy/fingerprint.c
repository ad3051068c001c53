#include "workcopy/fingerprint.h"

#include "base/file.h"
#include "workcopy/file_times.h"

#include <fcntl.h>
#include <fts.h>

#define MAX_WAIT_MS 20

char *fingerprint_read(char *const *folders)
{
	g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
	FTS *walk = fts_open(folders, FTS_PHYSICAL | FTS_NOCHDIR, NULL);

	if (!walk)
		return NULL;
	for (const FTSENT *entry; (entry = fts_read(walk));) {
		gint64 time = 0;
		if (entry->fts_info != FTS_NS)
			time = time_changed(entry->fts_statp);
		g_checksum_update(sum, (const guchar *)entry->fts_name, entry->fts_namelen + 1);
		g_checksum_update(sum, (const guchar *)&time, sizeof(time));
	}
	fts_close(walk);
	return g_strdup(g_checksum_get_string(sum));
}

/* Returns the file system's present time, or 0 on failure. */
static gint64 touch(const char *path)
{
	struct stat st;

	if (utimensat(AT_FDCWD, path, NULL, 0) != 0 || stat(path, &st) != 0)
		return 0;
	return time_changed(&st);
}

bool fingerprint_wait_for_clock(const char *probe)
{
	const gint64 began = touch(probe);

	for (int waited = 0; began && waited < MAX_WAIT_MS; waited++) {
		if (touch(probe) > began)
			return true;
		g_usleep(1000);
	}
	return false;
}

char *fingerprint_make(char *const *folders, const char *probe)
{
	if (!fingerprint_wait_for_clock(probe))
		return NULL;
	return fingerprint_read(folders);
}
