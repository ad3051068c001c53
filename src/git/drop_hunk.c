#include "git/drop_hunk.h"

#include "base/text.h"
#include "git/patch.h"

struct collector {
	struct sink sink;
	GString *bytes;
};

static bool collect(const struct sink *sink, struct span bytes)
{
	g_string_append_len(((const struct collector *)sink)->bytes, bytes.start,
			    (gssize)bytes.len);
	return true;
}

/* It is the very diff that people are shown, so that the numbers of hunks mean the same. */
static struct patch *read_patch(const struct shadow_repo *repo, const char *base, const char *tree,
				GError **err)
{
	g_autoptr(GString) bytes = g_string_new(NULL);
	const struct collector collector = { { collect }, bytes };

	if (!shadow_patch(repo, base, tree, &collector.sink, err))
		return NULL;

	struct patch *patch = patch_new(g_string_free_to_bytes(g_steal_pointer(&bytes)));
	patch_read(patch, G_MAXUINT);
	return patch;
}

static const struct patch_file *find_file(const struct patch *patch, const char *path)
{
	for (guint i = 0; i < patch->files->len; i++) {
		g_autofree char *own = patch_path(patch, patch_file_at(patch, i)->row);
		if (text_is(own, path))
			return patch_file_at(patch, i);
	}
	return NULL;
}

static const struct file_change *find_change(const struct file_changes *changes, const char *path)
{
	for (guint i = 0; i < changes->count; i++)
		if (text_is(changes->items[i].path, path))
			return &changes->items[i];
	return NULL;
}

/* Returns the offset that lies `count` lines after `offset`. */
static gsize skip_lines(const GString *content, gsize offset, guint count)
{
	for (; count; count--) {
		const char *end = memchr(content->str + offset, '\n', content->len - offset);
		if (!end)
			return content->len;
		offset = (gsize)(end - content->str) + 1;
	}
	return offset;
}

static void restore_lines(GString *content, const GString *old, struct hunk_ranges ranges)
{
	const gsize old_start = skip_lines(old, 0, ranges.old.before);
	const gsize old_end = skip_lines(old, old_start, ranges.old.count);
	const gsize start = skip_lines(content, 0, ranges.new.before);
	const gsize end = skip_lines(content, start, ranges.new.count);

	g_string_erase(content, (gssize)start, (gssize)(end - start));
	g_string_insert_len(content, (gssize)start, old->str + old_start,
			    (gssize)(old_end - old_start));
}

static char *restore_hunk(const struct shadow_repo *repo, const char *tree,
			  const struct file_change *source, const struct file_change *target,
			  struct hunk_ranges ranges, GError **err)
{
	const struct git git = shadow_git(repo);
	g_autoptr(GString) old = git_run(&git, err, "cat-file", "blob", source->old_blob, NULL);

	if (!old)
		return NULL;
	g_autoptr(GString) content = git_run(&git, err, "cat-file", "blob", target->blob, NULL);
	if (!content)
		return NULL;
	restore_lines(content, old, ranges);
	return shadow_put_file(repo, tree, target->path, target->mode, span_of_string(content),
			       err);
}

/* Where a file and a folder have changed places, one cannot come back unless the other goes. */
static char *restore_file(const struct shadow_repo *repo, const char *base, const char *tree,
			  const char *path, GError **err)
{
	g_autofree char *dropped =
		shadow_drop(repo, base, tree, (const char *[]){ path, NULL }, err);

	if (!dropped)
		return NULL;
	g_autoptr(FileChanges) effects = shadow_changes_uncounted(repo, tree, dropped, err);
	if (!effects)
		return NULL;
	for (guint i = 0; i < effects->count; i++)
		if (!text_is(effects->items[i].path, path))
			return fail_null(
				err, ERR_FAILED,
				"dropping that hunk would change %s too; drop %s as a file",
				effects->items[i].path, path);
	return g_steal_pointer(&dropped);
}

char *shadow_drop_hunk(const struct shadow_repo *repo, const char *base, const char *tree,
		       const char *path, guint number, GError **err)
{
	g_autoptr(Patch) patch = read_patch(repo, base, tree, err);

	if (!patch)
		return NULL;
	const struct patch_file *file = find_file(patch, path);
	if (!file)
		return fail_null(err, ERR_FAILED, "the diff has no file %s", path);
	if (number < 1 || number > file->hunks)
		return fail_null(err, ERR_FAILED, "%s has no hunk %u; it has %u", path, number,
				 file->hunks);
	g_autoptr(FileChanges) changes = shadow_changes_uncounted(repo, base, tree, err);
	if (!changes)
		return NULL;

	g_autofree char *old_path = patch_old_path(patch, file->row);
	const struct file_change *source = find_change(changes, old_path);
	const struct file_change *target = find_change(changes, path);
	if (!file->rename_to && target->kind != FILE_MODIFIED)
		return restore_file(repo, base, tree, path, err);

	guint row = file->row;
	while (patch_hunk_number(patch, row) != number)
		row++;
	return restore_hunk(repo, tree, source, target, patch_hunk_ranges(patch, row), err);
}
