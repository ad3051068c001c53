#include "git/checkout/one_file.h"

#include "base/file.h"
#include "base/file/shared.h"
#include "base/text.h"
#include "git/checkout/paths.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

/* The two places of the file that a change is about. */
struct places {
	const struct file_change *change;
	char *path;
	char *aside; /* holds only whole files: the old one, the new one, or one that was saved */
};

static void places_clear(struct places *places)
{
	g_free(places->path);
	g_free(places->aside);
}
AUTOCLEAR(Places, places, places_clear)

static struct places places_of(const char *root, const struct file_change *change)
{
	char *path = g_build_filename(root, change->path, NULL);
	g_autofree char *folder = g_path_get_dirname(path);

	return (struct places){ change, path, checkout_hidden_path(folder, change, "") };
}

static GChecksum *begin_blob_id(size_t size)
{
	g_autofree char *header = g_strdup_printf("blob %zu", size);
	GChecksum *id = g_checksum_new(G_CHECKSUM_SHA1);

	/* Git hashes the NUL after the header too. */
	g_checksum_update(id, (const guchar *)header, (gssize)strlen(header) + 1);
	return id;
}

static bool text_has_blob_id(const char *text, const char *blob)
{
	g_autoptr(GChecksum) id = begin_blob_id(strlen(text));

	g_checksum_update(id, (const guchar *)text, (gssize)strlen(text));
	return text_is(g_checksum_get_string(id), blob);
}

/* A file that grows or shrinks while it is read has no blob's id. */
static bool file_has_blob_id(const char *path, const char *blob)
{
	autofd int fd = -1;
	struct stat st;
	guchar block[65536];
	ssize_t got;

	if (!file_open_plain(path, &fd, &st, NULL) || fd < 0)
		return false;

	g_autoptr(GChecksum) id = begin_blob_id((size_t)st.st_size);
	while ((got = TEMP_FAILURE_RETRY(read(fd, block, sizeof(block)))) > 0)
		g_checksum_update(id, block, got);
	return got == 0 && text_is(g_checksum_get_string(id), blob);
}

bool checkout_file_holds(const char *path, const char *blob)
{
	g_autofree char *link_target = g_file_read_link(path, NULL);

	if (link_target)
		return text_has_blob_id(link_target, blob);
	return g_file_test(path, G_FILE_TEST_IS_REGULAR) && file_has_blob_id(path, blob);
}

static bool refuse_changed(const struct file_change *change, GError **err)
{
	return fail(err, ERR_FAILED, "%s has just changed in the checkout; try again",
		    change->path);
}

static bool refuse_by_errno(const struct places *places, GError **err)
{
	if (errno == ENOENT || errno == EEXIST)
		return refuse_changed(places->change, err);
	return fail_errno(err, "cannot change %s", places->path);
}

/* The content is read second, since only then nobody can add to it. */
static bool check_replaceable(const char *path, const struct file_change *change, GError **err)
{
	/* A file that is to be added may be there already, if it is the same. */
	const char *expected = change->kind == FILE_ADDED ? change->blob : change->old_blob;

	if (file_is_open_for_writing(path))
		return fail(err, ERR_FAILED,
			    "a program has %s open for writing, and what it writes next would be "
			    "lost; close the file and try again",
			    change->path);
	if (!checkout_file_holds(path, expected))
		return refuse_changed(change, err);
	return true;
}

bool checkout_file_check(const char *root, const struct file_change *change, GError **err)
{
	g_autofree char *path = g_build_filename(root, change->path, NULL);

	return check_replaceable(path, change, err);
}

/* Whether the shadow repository has all that the file holds or will hold. */
static bool is_saved_content(const char *path, const struct file_change *change)
{
	if (file_is_open_for_writing(path))
		return false;
	return checkout_file_holds(path, change->blob) ||
	       checkout_file_holds(path, change->old_blob);
}

/* It returns false, with an error that says where the file now is. */
static bool keep_both(const struct places *places, GError **err)
{
	g_autofree char *kept = NULL;

	for (unsigned number = 1;; number++) {
		text_take(&kept, g_strdup_printf("%s.saved-%u", places->path, number));
		if (file_move_to_new_name(places->aside, kept))
			break;
		if (errno != EEXIST) {
			text_take(&kept, g_strdup(places->aside));
			break;
		}
	}
	return fail(err, ERR_FAILED,
		    "%s was saved twice during the landing; compare it with its other version, %s",
		    places->change->path, kept);
}

/* Returns the file that is aside to its place, and removes ours from there. */
static bool put_back(const struct places *places, GError **err)
{
	if (file_move_to_new_name(places->aside, places->path))
		return true;
	if (is_saved_content(places->path, places->change))
		file_exchange(places->aside, places->path);
	if (!is_saved_content(places->aside, places->change))
		return keep_both(places, err);
	unlink(places->aside);
	return true;
}

static bool recover(const struct places *places, GError **err)
{
	if (!file_exists(places->aside))
		return true;
	if (!file_exists(places->path) || !is_saved_content(places->aside, places->change))
		return put_back(places, err);
	unlink(places->aside);
	return true;
}

bool checkout_file_recover(const char *root, const struct file_change *change, GError **err)
{
	g_auto(Places) places = places_of(root, change);

	if (!recover(&places, err))
		return false;
	if (change->kind == FILE_DELETED)
		checkout_remove_folders_above(root, change);
	return true;
}

/* Puts the file that is aside back, and fails, unless the change may replace it. */
static bool check_aside(const struct places *places, GError **err)
{
	g_autoptr(GError) cause = NULL;

	if (check_replaceable(places->aside, places->change, &cause))
		return true;
	if (put_back(places, err))
		g_propagate_error(err, g_steal_pointer(&cause));
	return false;
}

static bool set_aside(const struct places *places, GError **err)
{
	if (!file_move_to_new_name(places->path, places->aside))
		return refuse_by_errno(places, err);
	return check_aside(places, err);
}

bool checkout_file_delete(const char *root, const struct file_change *change, GError **err)
{
	g_auto(Places) places = places_of(root, change);

	if (!recover(&places, err) || !set_aside(&places, err))
		return false;
	if (unlink(places.aside) != 0)
		return fail_errno(err, "cannot remove %s", places.aside);
	checkout_remove_folders_above(root, change);
	return true;
}

/* For a file system that cannot exchange names, such as NFS. The file is missing for a moment. */
static bool replace_in_two_steps(const struct places *places, const char *staged, GError **err)
{
	if (!set_aside(places, err))
		return false;
	if (!file_move_to_new_name(staged, places->path)) {
		refuse_by_errno(places, err);
		recover(places, NULL);
		return false;
	}
	unlink(places->aside);
	return true;
}

static bool replace(const struct places *places, const char *staged, GError **err)
{
	/* The two are not exchanged directly, so that what is at `staged` is never a person's. */
	if (!file_move_to_new_name(staged, places->aside))
		return refuse_by_errno(places, err);
	if (!file_exchange(places->aside, places->path)) {
		if (errno == ENOTSUP && rename(places->aside, staged) == 0)
			return replace_in_two_steps(places, staged, err);
		refuse_by_errno(places, err);
		unlink(places->aside);
		return false;
	}
	if (!check_aside(places, err))
		return false;
	unlink(places->aside);
	return true;
}

/* Whether nothing is left at `path`. */
static bool remove_empty_folders(const char *path)
{
	if (g_file_test(path, G_FILE_TEST_IS_SYMLINK))
		return false;

	g_auto(GStrv) names = file_list(path);
	for (char **name = names; *name; name++) {
		g_autofree char *inner = g_build_filename(path, *name, NULL);
		if (!remove_empty_folders(inner))
			return false;
	}
	return rmdir(path) == 0;
}

static bool add(const struct places *places, const char *staged, GError **err)
{
	if (file_move_to_new_name(staged, places->path))
		return true;
	if (errno != EEXIST)
		return refuse_by_errno(places, err);
	if (remove_empty_folders(places->path) && file_move_to_new_name(staged, places->path))
		return true;
	return check_replaceable(places->path, places->change, err) && replace(places, staged, err);
}

bool checkout_file_install(const char *root, const struct file_change *change, const char *staged,
			   GError **err)
{
	g_auto(Places) places = places_of(root, change);
	bool installed = recover(&places, err);

	if (installed && change->kind == FILE_ADDED)
		installed = add(&places, staged, err);
	else if (installed)
		installed = replace(&places, staged, err);
	if (installed)
		return true;
	unlink(staged);
	checkout_remove_folders_above(root, change);
	return false;
}
