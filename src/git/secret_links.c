#include "git/secret_links.h"

#include "base/file.h"
#include "base/text.h"
#include "config/secrets.h"

#include <fcntl.h>
#include <fts.h>
#include <stdint.h>

/* This is deep enough for ~/.config/gh/hosts.yml. */
#define HOME_LEVELS 3

struct secret_links {
	const char *root;
	GHashTable *secrets; /* how many secret names each inode has, or NULL before the search */
};

struct secret_links *secret_links_new(const char *root)
{
	struct secret_links *links = g_new(struct secret_links, 1);

	*links = (struct secret_links){ root };
	return links;
}

void secret_links_free(struct secret_links *links)
{
	if (!links)
		return;
	g_clear_pointer(&links->secrets, g_hash_table_unref);
	g_free(links);
}

static bool has_several_names(const struct stat *st)
{
	return S_ISREG(st->st_mode) && st->st_nlink > 1;
}

static char *inode_of(const struct stat *st)
{
	return g_strdup_printf("%ju:%ju", (uintmax_t)st->st_dev, (uintmax_t)st->st_ino);
}

/* These folders are large, and hold nothing that a person wrote. */
static bool is_searched_in_workspace(const FTSENT *entry)
{
	static const char *const skipped[] = { ".git", "node_modules", "site-packages", NULL };

	return !g_strv_contains(skipped, entry->fts_name);
}

static bool is_searched_in_home(const FTSENT *entry)
{
	if (entry->fts_level == 1)
		return *entry->fts_name == '.' && !text_is(entry->fts_name, ".cache");
	return entry->fts_level < HOME_LEVELS;
}

/* All links to a file have the same content, so only a name can make one of them more secret. */
static bool has_secret_name(int folder, const char *path)
{
	return secret_name_is_suspect(path) && secret_file(folder, path);
}

static void count_name(GHashTable *secrets, const struct stat *st)
{
	g_autofree char *inode = inode_of(st);
	guint *count = g_hash_table_lookup(secrets, inode);

	if (!count) {
		count = g_new0(guint, 1);
		g_hash_table_insert(secrets, g_steal_pointer(&inode), count);
	}
	(*count)++;
}

static void search(GHashTable *secrets, const char *top, bool (*is_searched)(const FTSENT *))
{
	g_autofree char *real = file_real_path(top);
	autofd int folder = file_open_folder(real);
	FTS *walk = fts_open((char *[]){ real, NULL }, FTS_PHYSICAL | FTS_NOCHDIR | FTS_XDEV, NULL);

	if (!walk)
		return;
	for (FTSENT *entry; (entry = fts_read(walk));) {
		if (entry->fts_level == FTS_ROOTLEVEL)
			continue;
		if (entry->fts_info == FTS_D && !is_searched(entry))
			fts_set(walk, entry, FTS_SKIP);
		if (entry->fts_info != FTS_F || !has_several_names(entry->fts_statp))
			continue;

		const char *path = entry->fts_path + strlen(real) + 1;
		if (has_secret_name(folder, path))
			count_name(secrets, entry->fts_statp);
	}
	fts_close(walk);
}

static guint secret_names_of(struct secret_links *links, const struct stat *st)
{
	if (!has_several_names(st))
		return 0;
	if (!links->secrets) {
		links->secrets = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
		search(links->secrets, links->root, is_searched_in_workspace);
		search(links->secrets, g_get_home_dir(), is_searched_in_home);
	}

	g_autofree char *inode = inode_of(st);
	const guint *count = g_hash_table_lookup(links->secrets, inode);
	return count ? *count : 0;
}

bool secret_links_include(struct secret_links *links, const struct stat *st)
{
	return secret_names_of(links, st) > 0;
}

bool secret_links_lead_from(struct secret_links *links, int root, const char *path)
{
	struct stat st;

	if (fstatat(root, path, &st, AT_SYMLINK_NOFOLLOW) != 0)
		return false;

	const guint names = secret_names_of(links, &st);
	return names > 1 || (names == 1 && !has_secret_name(root, path));
}
