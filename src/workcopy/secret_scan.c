#include "workcopy/secret_scan.h"

#include "base/embedded.h"
#include "base/file.h"
#include "base/text.h"
#include "config/secrets.h"
#include "workcopy/file_times.h"

#include <stdlib.h>

struct secret_scan {
	char *saved_path;
	int root;
	guint64 rules;	  /* a hash of what counts as a secret */
	GBytes *known;	  /* the sorted keys of the files that were harmless before, or NULL */
	GArray *harmless; /* the keys of those that are now */
	bool has_read_files;
};

struct secret_scan *secret_scan_new(const struct workspace *workspace)
{
	struct secret_scan *scan = g_new(struct secret_scan, 1);
	const char *rules = embedded_text("secrets.yaml");

	*scan = (struct secret_scan){ .saved_path = workspace_path(workspace, "harmless-files"),
				      .root = file_open_folder(workspace->root),
				      .rules = text_hash(rules, strlen(rules)),
				      .harmless = g_array_new(FALSE, FALSE, sizeof(guint64)) };
	scan->known = file_read(scan->saved_path, G_MAXSSIZE, NULL);
	return scan;
}

void secret_scan_free(struct secret_scan *scan)
{
	if (!scan)
		return;
	g_free(scan->saved_path);
	file_close(&scan->root);
	g_clear_pointer(&scan->known, g_bytes_unref);
	g_array_unref(scan->harmless);
	g_free(scan);
}

static int by_key(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(guint64));
}

static guint64 key_of(const struct secret_scan *scan, const char *path, const struct stat *st)
{
	const guint64 parts[] = { scan->rules, text_hash(path, strlen(path)),
				  (guint64)time_changed(st), (guint64)st->st_size };

	return text_hash((const char *)parts, sizeof(parts));
}

static bool is_known(const struct secret_scan *scan, guint64 key)
{
	if (!scan->known)
		return false;

	const struct span keys = span_of_bytes(scan->known);
	return bsearch(&key, keys.start, keys.len / sizeof(key), sizeof(key), by_key) != NULL;
}

bool secret_scan_finds(struct secret_scan *scan, const char *path, const struct stat *st)
{
	const guint64 key = key_of(scan, path, st);

	if (!is_known(scan, key)) {
		if (S_ISDIR(st->st_mode) ? secret_folder(path) : secret_file(scan->root, path))
			return true;
		scan->has_read_files = true;
	}
	g_array_append_val(scan->harmless, key);
	return false;
}

void secret_scan_save(const struct secret_scan *scan)
{
	if (!scan->has_read_files)
		return;
	g_array_sort(scan->harmless, by_key);

	const struct span keys = { scan->harmless->data, scan->harmless->len * sizeof(guint64) };
	file_save(scan->saved_path, keys, FILE_CACHED, NULL);
}
