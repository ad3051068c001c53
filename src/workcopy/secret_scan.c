#include "workcopy/secret_scan.h"

#include "base/file.h"
#include "base/text.h"
#include "config/secrets.h"
#include "git/secret_links.h"
#include "workcopy/file_times.h"

#include <stdlib.h>

struct secret_scan {
	char *saved_path;
	int root;
	struct secret_links *links;
	guint64 rules;	  /* a hash of what counts as a secret */
	GBytes *known;	  /* the sorted keys of the files that were harmless before, or NULL */
	GArray *harmless; /* the keys of those that are now */
	bool has_read_files;
};

struct secret_scan *secret_scan_new(const struct workspace *workspace)
{
	struct secret_scan *scan = g_new(struct secret_scan, 1);

	*scan = (struct secret_scan){ .saved_path = workspace_path(workspace, "harmless-files"),
				      .root = file_open_folder(workspace->root),
				      .links = secret_links_new(workspace->root),
				      .rules = secret_rules_hash(),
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
	secret_links_free(scan->links);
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

static bool is_secret(const struct secret_scan *scan, const char *path, const struct stat *st)
{
	if (S_ISDIR(st->st_mode))
		return secret_folder(path);
	return secret_file(scan->root, path) || secret_links_include(scan->links, st);
}

bool secret_scan_finds(struct secret_scan *scan, const char *path, const struct stat *st)
{
	const guint64 key = key_of(scan, path, st);

	if (!is_known(scan, key)) {
		if (is_secret(scan, path, st))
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
