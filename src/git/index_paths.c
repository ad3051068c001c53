#include "git/index_paths.h"

#include "base/file.h"

/* gitformat-index(5) describes these. */
#define SIGNATURE_AND_VERSION "DIRC\0\0\0\2"
#define COUNT_OFFSET 8
#define HEADER_SIZE 12
#define PATH_OFFSET 62 /* in an entry */
#define ENTRY_ALIGNMENT 8
#define CHECKSUM_SIZE 20

/* Returns NULL if the index is of another version, or is cut short. */
static GString *parse(struct span index)
{
	g_autoptr(GString) paths = g_string_new(NULL);
	size_t entry = HEADER_SIZE;
	guint32 count;

	if (index.len < HEADER_SIZE + CHECKSUM_SIZE ||
	    memcmp(index.start, SIGNATURE_AND_VERSION, COUNT_OFFSET) != 0)
		return NULL;
	memcpy(&count, index.start + COUNT_OFFSET, sizeof(count));

	const size_t end = index.len - CHECKSUM_SIZE;
	for (guint32 left = GUINT32_FROM_BE(count); left > 0; left--) {
		if (entry + PATH_OFFSET >= end)
			return NULL;
		const char *path = index.start + entry + PATH_OFFSET;
		if (!*path || !memchr(path, '\0', end - entry - PATH_OFFSET))
			return NULL;
		git_add_item(paths, path);
		/* One to eight NULs follow the path. */
		entry += ((PATH_OFFSET + strlen(path)) / ENTRY_ALIGNMENT + 1) * ENTRY_ALIGNMENT;
	}
	return g_steal_pointer(&paths);
}

GString *index_paths_list(const struct git *git, GError **err)
{
	g_autoptr(GBytes) index = file_read(git->index, G_MAXSSIZE, NULL);
	GString *paths = NULL;

	if (index)
		paths = parse(span_of_bytes(index));
	if (paths)
		return paths;
	return git_run(git, err, "ls-files", "-z", NULL);
}
