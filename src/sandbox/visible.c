#include "sandbox/visible.h"

#include "base/file.h"
#include "base/text.h"
#include "sandbox/sockets.h"

struct visible {
	const struct visible *base; /* or NULL */
	char *home;		    /* only its toolchains may be shown */
	GPtrArray *private_folders; /* nothing in them may be shown */
	GPtrArray *shown;	    /* the paths that are mounted */
	struct mount_list *mounts;
	struct mount_list *links;
	struct hiding *hiding;
};

/* This function takes `home` and `private_folders`. */
static struct visible *empty_set(char *home, GPtrArray *private_folders)
{
	struct visible *visible = g_new(struct visible, 1);

	*visible = (struct visible){ .private_folders = private_folders,
				     .shown = g_ptr_array_new_with_free_func(g_free),
				     .mounts = mount_list_new(),
				     .links = mount_list_new(),
				     .hiding = hiding_new() };
	visible->home = home;
	return visible;
}

struct visible *visible_new(const struct shadow_repo *repo)
{
	GPtrArray *private_folders = g_ptr_array_new_with_free_func(g_free);
	char *home = file_real_path(g_get_home_dir());
	g_autofree char *states = g_path_get_dirname(repo->workspace->state);
	g_autofree char *config = config_user_path("");
	const char *project = repo->workspace->root;

	/* A repository that holds the home folder also holds toolchains, which must be shown. */
	if (repo->top && !file_is_within(home, repo->top))
		project = repo->top;
	g_ptr_array_add(private_folders, file_real_path(states));
	g_ptr_array_add(private_folders, file_real_path(config));
	g_ptr_array_add(private_folders, g_strdup(project));
	return empty_set(home, private_folders);
}

struct visible *visible_extend(const struct visible *base)
{
	struct visible *visible =
		empty_set(g_strdup(base->home), g_ptr_array_ref(base->private_folders));

	visible->base = base;
	return visible;
}

void visible_free(struct visible *visible)
{
	if (!visible)
		return;
	g_free(visible->home);
	g_ptr_array_unref(visible->private_folders);
	g_ptr_array_unref(visible->shown);
	mount_list_free(visible->mounts);
	mount_list_free(visible->links);
	hiding_free(visible->hiding);
	g_free(visible);
}

const char *visible_holder(const struct visible *visible, const char *path)
{
	const bool in_home = file_is_within(path, visible->home);

	/* A path is added only while nothing holds it, so of two holders the later is the outer. */
	for (guint i = visible->shown->len; i > 0; i--) {
		const char *folder = visible->shown->pdata[i - 1];
		/* A system folder, such as /opt, does not show a home folder inside it. */
		if (in_home && !file_is_within(folder, visible->home))
			continue;
		if (file_is_within(path, folder))
			return folder;
	}
	if (!visible->base)
		return NULL;
	return visible_holder(visible->base, path);
}

static bool has_link(const struct visible *visible, const char *path)
{
	for (size_t i = 0; i < mount_list_count(visible->links); i++)
		if (text_is(mount_list_at(visible->links, i)->target, path))
			return true;
	return visible->base && has_link(visible->base, path);
}

bool visible_has(const struct visible *visible, const char *path)
{
	return visible_holder(visible, path) || has_link(visible, path);
}

bool visible_hides(const struct visible *visible, const char *path)
{
	return hiding_hides(visible->hiding, path);
}

static bool is_in_private(const struct visible *visible, const char *path)
{
	for (guint i = 0; i < visible->private_folders->len; i++)
		if (file_is_within(path, visible->private_folders->pdata[i]))
			return true;
	return false;
}

bool visible_forbids(const struct visible *visible, const char *path)
{
	g_autofree char *real = file_real_path(path);

	if (text_is(path, "/tmp") || file_is_within(visible->home, real))
		return true;
	for (guint i = 0; i < visible->private_folders->len; i++)
		if (file_is_within(visible->private_folders->pdata[i], real))
			return true;
	return is_in_private(visible, real);
}

static bool is_new(const struct visible *visible, const char *path)
{
	return !visible_has(visible, path) && g_file_test(path, G_FILE_TEST_EXISTS);
}

/*
 * A symlink directly under the root, such as /bin, stays a symlink. Other paths may go while we
 * run, as when a tool is upgraded, and that must not keep the sandbox from starting.
 */
static void show(struct visible *visible, const char *path)
{
	g_autofree char *link = NULL;
	struct mount mount = { MOUNT_READ_ONLY_IF_PRESENT, path, path };

	if (strrchr(path, '/') == path)
		link = g_file_read_link(path, NULL);
	if (link)
		mount = (struct mount){ MOUNT_SYMLINK, link, path };
	mount_list_add(visible->mounts, mount);
	g_ptr_array_add(visible->shown, g_strdup(path));
}

void visible_add_system(struct visible *visible, const char *path)
{
	if (is_new(visible, path))
		show(visible, path);
}

static void cover_if_shown(struct visible *visible, const char *folder)
{
	const struct mount cover = { .kind = MOUNT_HIDDEN_FOLDER, .target = folder };

	for (guint i = 0; i < visible->shown->len; i++) {
		if (file_is_within(folder, visible->shown->pdata[i]) && file_exists(folder)) {
			mount_list_add(visible->mounts, cover);
			return;
		}
	}
}

void visible_cover_private(struct visible *visible)
{
	const struct mount home = { .kind = MOUNT_FOLDER, .target = g_get_home_dir() };

	cover_if_shown(visible, visible->home);
	for (guint i = 0; i < visible->private_folders->len; i++)
		cover_if_shown(visible, visible->private_folders->pdata[i]);
	mount_list_add(visible->mounts, home);
}

void visible_add_named(struct visible *visible, const char *path)
{
	if (visible_forbids(visible, path))
		return;
	if (is_new(visible, path))
		show(visible, path);
	hiding_allow(visible->hiding, path);
}

bool visible_add_searched(struct visible *visible, const char *path, enum hiding_reach reach)
{
	if (!is_new(visible, path) || visible_forbids(visible, path))
		return false;
	show(visible, path);
	hiding_add_path(visible->hiding, path, reach);
	return true;
}

void visible_search(struct visible *visible, const char *path, enum hiding_reach reach)
{
	g_autofree char *real = file_real_path(path);
	const char *holder = visible_holder(visible, path);

	if (!holder)
		return;

	/* What lies behind a symlink is elsewhere, so nothing can be mounted over it here. */
	g_autofree char *real_holder = file_real_path(holder);
	if (file_is_within(real, real_holder) &&
	    text_is(real + strlen(real_holder), path + strlen(holder)))
		hiding_add_path(visible->hiding, path, reach);
}

void visible_add_link(struct visible *visible, const char *path, const char *target)
{
	if (!visible_has(visible, path) && !is_in_private(visible, path))
		mount_list_add(visible->links, (struct mount){ MOUNT_SYMLINK, target, path });
}

/* The base, which is asked by itself, has its own shown paths and its own exceptions. */
static bool shows_unasked(const struct visible *visible, const char *path)
{
	if (!visible_holder(visible, path) || is_in_private(visible, path))
		return false;
	if (visible->base && visible_holder(visible->base, path))
		return false;
	return !hiding_allows(visible->hiding, path) && !hiding_hides(visible->hiding, path);
}

static void hide_bound_sockets(const struct visible *visible, struct mount_list *mounts)
{
	g_auto(GStrv) sockets = sockets_bound();
	struct stat st;

	for (char **path = sockets; *path; path++) {
		g_autofree char *real = file_real_path(*path);
		if (shows_unasked(visible, real) && lstat(real, &st) == 0 && S_ISSOCK(st.st_mode))
			mount_list_add(mounts, (struct mount){ MOUNT_HIDDEN_FILE, NULL, real });
	}
}

void visible_add_mounts(const struct visible *visible, struct mount_list *mounts)
{
	mount_list_add_all(mounts, visible->mounts);
	for (size_t i = 0; i < mount_list_count(visible->links); i++) {
		const struct mount *link = mount_list_at(visible->links, i);
		if (!visible_holder(visible, link->target))
			mount_list_add(mounts, *link);
	}
	hiding_add_mounts(visible->hiding, mounts);
	hide_bound_sockets(visible, mounts);
}
