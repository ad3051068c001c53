#include "git/slices.h"

#include "base/file.h"
#include "base/text.h"

#include <unistd.h>

#define MOST_SLICES 8
#define LEAST_ITEMS 200

/* Version 2 of gitformat-index(5): this and a count, the sorted entries, and a SHA-1 of it all. */
#define SIGNATURE "DIRC\0\0\0\2"
#define HEAD_SIZE 12
#define SUM_SIZE 20

struct slices {
	struct git gits[MOST_SLICES];
	char *indexes[MOST_SLICES];
	size_t count;
};

static void slices_clear(struct slices *s)
{
	for (size_t i = 0; i < s->count; i++) {
		unlink(s->indexes[i]);
		g_free(s->indexes[i]);
	}
}
AUTOCLEAR(Slices, slices, slices_clear)

static void cut(struct slices *s, struct git git, const GString *items)
{
	g_autoptr(GPtrArray) starts = g_ptr_array_new();

	for (const char *item = NULL; git_next(items, &item);)
		g_ptr_array_add(starts, (char *)item);
	const size_t total = starts->len, cores = MIN(g_get_num_processors(), MOST_SLICES);
	g_ptr_array_add(starts, items->str + items->len);
	s->count = MIN((total + LEAST_ITEMS - 1) / LEAST_ITEMS, cores);
	for (size_t i = 0; i < s->count; i++) {
		const char *from = starts->pdata[total * i / s->count];
		const char *to = starts->pdata[total * (i + 1) / s->count];
		s->gits[i] = git;
		s->gits[i].input = (struct span){ from, (size_t)(to - from) };
		s->gits[i].index = s->indexes[i] = g_strdup_printf("%s.%zu", git.index, i);
		git_forget_index(s->indexes[i]);
	}
}

static bool run_each(const struct slices *s, const char *const *args, GError **err)
{
	struct git_async *errands[MOST_SLICES];
	const size_t count = s->count;
	bool ok = true;

	for (size_t i = 0; i < count; i++)
		errands[i] = git_start(&s->gits[i], args);
	for (size_t i = 0; i < count; i++)
		ok &= git_ok(git_finish(errands[i], ok ? err : NULL));
	return ok;
}

static bool append_entries(GString *whole, const char *index, guint32 *entries, GError **err)
{
	g_autoptr(GBytes) bytes = file_read(index, G_MAXINT, err);
	guint32 count;

	if (!bytes)
		return false;
	const struct span part = span_of_bytes(bytes);
	if (part.len < HEAD_SIZE + SUM_SIZE ||
	    memcmp(part.start, SIGNATURE, HEAD_SIZE - sizeof(count)) != 0)
		return fail(err, ERR_FAILED, "%s is not a git index of version 2", index);
	memcpy(&count, part.start + HEAD_SIZE - sizeof(count), sizeof(count));
	*entries += GUINT32_FROM_BE(count);
	g_string_append_len(whole, part.start + HEAD_SIZE,
			    (gssize)(part.len - HEAD_SIZE - SUM_SIZE));
	return true;
}

/* It gets the time of the oldest slice, so that git doubts every file that any slice would. */
static bool join(const struct slices *s, const char *index, GError **err)
{
	g_autoptr(GString) whole = g_string_new_len(SIGNATURE "\0\0\0\0", HEAD_SIZE);
	g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA1);
	time_t oldest = time(NULL);
	guint32 entries = 0;
	guint8 sum[SUM_SIZE];
	struct stat st;

	for (size_t i = 0; i < s->count; i++) {
		if (!append_entries(whole, s->indexes[i], &entries, err))
			return false;
		oldest = stat(s->indexes[i], &st) == 0 ? MIN(oldest, st.st_mtime) : 1;
	}
	entries = GUINT32_TO_BE(entries);
	memcpy(whole->str + HEAD_SIZE - sizeof(entries), &entries, sizeof(entries));
	g_checksum_update(checksum, (const guchar *)whole->str, (gssize)whole->len);
	g_checksum_get_digest(checksum, sum, &(gsize){ SUM_SIZE });
	g_string_append_len(whole, (const char *)sum, SUM_SIZE);
	return git_save_index(index, span_of_string(whole), (struct timespec){ oldest }, err);
}

bool slices_add(struct git git, const GString *paths, GError **err)
{
	g_auto(Slices) s = { 0 };

	cut(&s, git, paths);
	return run_each(&s,
			(const char *[]){ "update-index", "--force-write-index", "--remove",
					  "--add", "-z", "--stdin", NULL },
			err) &&
	       join(&s, git.index, err);
}

/* Two slices would race for a folder, and where case is ignored a symlink could take its place. */
static bool make_folders(const char *root, const GString *listing, GError **err)
{
	struct span made = span_of("");

	for (const char *item = NULL; git_next(listing, &item);) {
		const char *path = strchr(item, '\t') + 1, *slash = strrchr(path, '/');
		const size_t len = slash ? (size_t)(slash - path) : 0;
		if (len == made.len && memcmp(path, made.start, len) == 0)
			continue;
		made = (struct span){ path, len };
		g_autofree char *folder = g_strdup_printf("%s/%.*s", root, (int)len, path);
		if (!file_make_folder(folder, 0777, err))
			return false;
	}
	return true;
}

bool slices_check_out(struct git git, const char *tree, GError **err)
{
	g_autoptr(GString) listing = git_run(&git, err, "ls-tree", "-r", "-z", tree, NULL);
	g_auto(Slices) s = { 0 };

	if (!listing)
		return false;
	cut(&s, git, listing);
	return make_folders(git.work_tree, listing, err) &&
	       run_each(&s, (const char *[]){ "update-index", "-z", "--index-info", NULL }, err) &&
	       run_each(&s,
			(const char *[]){ "-c", "checkout.workers=1", "checkout-index", "--all",
					  "--index", NULL },
			err) &&
	       join(&s, git.index, err);
}
