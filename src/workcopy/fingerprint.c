#include "workcopy/fingerprint.h"

#include "base/file.h"

#include <fcntl.h>
#include <fts.h>

#define MAX_WAIT_MS 20

static gint64 changed_at(const struct stat *st)
{
	return st->st_ctim.tv_sec * G_GINT64_CONSTANT(1000000000) + st->st_ctim.tv_nsec;
}

char *fingerprint_read(char *const *folders)
{
	g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
	FTS *walk = fts_open(folders, FTS_PHYSICAL | FTS_NOCHDIR, NULL);

	if (!walk)
		return NULL;
	for (const FTSENT *entry; (entry = fts_read(walk));) {
		gint64 time = 0;
		if (entry->fts_info != FTS_NS)
			time = changed_at(entry->fts_statp);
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
	return changed_at(&st);
}

char *fingerprint_make(char *const *folders, const char *probe)
{
	const gint64 began = touch(probe);

	for (int waited = 0; waited < MAX_WAIT_MS; waited++) {
		g_usleep(1000);
		if (began && touch(probe) > began)
			return fingerprint_read(folders);
	}
	return NULL;
}
