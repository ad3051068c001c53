#include "sandbox/hiding.h"

#include "base/embedded.h"
#include "base/file.h"
#include "base/text.h"
#include "config/secrets.h"

#include <fcntl.h>
#include <fnmatch.h>

/* These bound the time for a huge folder on PATH. Shallow folders are searched first. */
#define MOST_FOLDERS 10000   /* searched below each root */
#define MOST_FILES_READ 2000 /* below each root; the others are judged by their names */
#define LARGEST_FILE_READ 16384
#define LARGEST_SETTINGS (1 << 20)

struct hiding_root {
	char *path;
	enum hiding_reach reach;
};

struct searched_path {
	char *path;
	struct timespec changed;
};

struct hiding {
	GArray *roots;	    /* of struct hiding_root */
	GPtrArray *allowed; /* paths */
	guint most_folders;
	pthread_mutex_t lock;
	GArray *searched;  /* of struct searched_path; empty before the first search */
	GPtrArray *hidden; /* paths; that of a folder ends in a slash */
};

/* The search of one root. */
struct hiding_search {
	struct hiding *hiding;
	enum hiding_reach reach;
	GPtrArray *folders; /* in the order in which they are searched */
	int files_read;
};

static void root_clear(void *root)
{
	g_free(((struct hiding_root *)root)->path);
}

static void searched_clear(void *searched)
{
	g_free(((struct searched_path *)searched)->path);
}

struct hiding *hiding_new(void)
{
	struct hiding *hiding = g_new(struct hiding, 1);

	*hiding = (struct hiding){ .roots = g_array_new(FALSE, FALSE, sizeof(struct hiding_root)),
				   .allowed = g_ptr_array_new_with_free_func(g_free),
				   .most_folders = MOST_FOLDERS,
				   .searched =
					   g_array_new(FALSE, FALSE, sizeof(struct searched_path)),
				   .hidden = g_ptr_array_new_with_free_func(g_free) };
	g_array_set_clear_func(hiding->roots, root_clear);
	g_array_set_clear_func(hiding->searched, searched_clear);
	pthread_mutex_init(&hiding->lock, NULL);
	return hiding;
}

void hiding_free(struct hiding *hiding)
{
	if (!hiding)
		return;
	g_array_unref(hiding->roots);
	g_ptr_array_unref(hiding->allowed);
	g_array_unref(hiding->searched);
	g_ptr_array_unref(hiding->hidden);
	pthread_mutex_destroy(&hiding->lock);
	g_free(hiding);
}

void hiding_add_path(struct hiding *hiding, const char *path, enum hiding_reach reach)
{
	const struct hiding_root root = { g_strdup(path), reach };

	g_array_append_vals(hiding->roots, &root, 1);
}

void hiding_allow(struct hiding *hiding, const char *path)
{
	g_ptr_array_add(hiding->allowed, g_strdup(path));
}

void hiding_limit_folders(struct hiding *hiding, guint most)
{
	hiding->most_folders = most;
}

/* Returns zero for a folder that is not there. */
static struct timespec time_of_change(const char *folder)
{
	struct stat st;

	if (stat(folder, &st) != 0)
		return (struct timespec){ 0 };
	return st.st_ctim;
}

static bool is_within_any(const char *path, const GPtrArray *paths)
{
	for (guint i = 0; i < paths->len; i++) {
		const char *other = paths->pdata[i];
		if (file_is_within(path, other) ||
		    (g_str_has_suffix(other, "/") && g_str_has_prefix(path, other)))
			return true;
	}
	return false;
}

/* This function takes `path`. */
static void hide(struct hiding *hiding, char *path)
{
	if (is_within_any(path, hiding->allowed) || is_within_any(path, hiding->hidden))
		g_free(path);
	else
		g_ptr_array_add(hiding->hidden, path);
}

static bool holds_packages(const char *name)
{
	const cJSON *pattern;

	cJSON_ArrayForEach(pattern, json_get(embedded_yaml("sandbox.yaml"), "packageFolders"))
		if (fnmatch(pattern->valuestring, name, 0) == 0)
			return true;
	return false;
}

static bool is_secret(struct hiding_search *search, int folder, const char *name,
		      const struct stat *st)
{
	const enum secret_name kind = secret_name_of(name);

	/* Go's defaults only have the name of an environment, so they are judged by content. */
	if (search->reach != HIDE_BELOW && text_is(name, "go.env"))
		return false;
	if (kind == NAME_SECRET || kind == NAME_KEY)
		return secret_file(folder, name);
	if (search->reach == HIDE_AT_TOP || kind == NAME_CODE || st->st_size > LARGEST_FILE_READ)
		return false;
	if (search->files_read >= MOST_FILES_READ)
		return false;
	search->files_read++;
	return secret_file(folder, name);
}

/* A symlink is passed over, because its target is shown or hidden in its own folder. */
static void search_folder(struct hiding_search *search, const char *path)
{
	const struct searched_path searched = { g_strdup(path), time_of_change(path) };
	autofd int folder = file_open_folder(path);
	g_auto(GStrv) names = file_list(path);
	struct stat st;

	g_array_append_vals(search->hiding->searched, &searched, 1);
	for (char **name = names; *name; name++) {
		if (fstatat(folder, *name, &st, AT_SYMLINK_NOFOLLOW) != 0)
			continue;
		if (S_ISREG(st.st_mode) && is_secret(search, folder, *name, &st))
			hide(search->hiding, g_build_filename(path, *name, NULL));
		/* A read-only mount does not keep a command from connecting to a socket. */
		if (S_ISSOCK(st.st_mode))
			hide(search->hiding, g_build_filename(path, *name, NULL));
		if (!S_ISDIR(st.st_mode))
			continue;
		/* The history of a folder of scripts may hold what is hidden beside it. */
		if (secret_folder(*name) || (search->reach == HIDE_BELOW && text_is(*name, ".git")))
			hide(search->hiding, g_build_filename(path, *name, "/", NULL));
		else if (search->reach == HIDE_BELOW && !holds_packages(*name))
			g_ptr_array_add(search->folders, g_build_filename(path, *name, NULL));
	}
}

bool hiding_sees_login(struct span text)
{
	const char *signs = json_string(embedded_yaml("sandbox.yaml"), "loginSigns");
	g_autofree char *whole = g_strndup(text.start, text.len);

	return secret_in_text(text) || g_regex_match_simple(signs, whole, G_REGEX_RAW, 0);
}

static bool holds_login(const char *path)
{
	g_autoptr(GBytes) text = file_read(path, LARGEST_SETTINGS, NULL);

	return text && hiding_sees_login(span_of_bytes(text));
}

static bool is_secret_by_itself(struct hiding_search *search, const char *path,
				const struct stat *st)
{
	if (search->reach == HIDE_IF_LOGIN)
		return holds_login(path);

	g_autofree char *real = file_real_path(path);
	return is_secret(search, AT_FDCWD, real, st);
}

static void search_file(struct hiding_search *search, const char *path, const struct stat *st)
{
	const struct searched_path searched = { g_strdup(path), st->st_ctim };

	g_array_append_vals(search->hiding->searched, &searched, 1);
	if (is_secret_by_itself(search, path, st))
		hide(search->hiding, g_strdup(path));
}

static void search_root(struct hiding *hiding, const struct hiding_root *root)
{
	g_autoptr(GPtrArray) folders = g_ptr_array_new_with_free_func(g_free);
	struct hiding_search search = { hiding, root->reach, folders };
	struct stat st;

	if (stat(root->path, &st) == 0 && S_ISREG(st.st_mode)) {
		search_file(&search, root->path, &st);
		return;
	}
	g_ptr_array_add(folders, g_strdup(root->path));
	for (guint i = 0; i < MIN(folders->len, hiding->most_folders); i++)
		search_folder(&search, folders->pdata[i]);
}

static bool is_up_to_date(const struct hiding *hiding)
{
	for (guint i = 0; i < hiding->searched->len; i++) {
		const struct searched_path *then =
			&g_array_index(hiding->searched, struct searched_path, i);
		const struct timespec now = time_of_change(then->path);
		if (now.tv_sec != then->changed.tv_sec || now.tv_nsec != then->changed.tv_nsec)
			return false;
	}
	return hiding->searched->len > 0;
}

static void search_again(struct hiding *hiding)
{
	g_array_set_size(hiding->searched, 0);
	g_ptr_array_set_size(hiding->hidden, 0);
	for (guint i = 0; i < hiding->roots->len; i++)
		search_root(hiding, &g_array_index(hiding->roots, struct hiding_root, i));
}

void hiding_add_mounts(struct hiding *hiding, struct mount_list *mounts)
{
	pthread_mutex_lock(&hiding->lock);
	if (!is_up_to_date(hiding))
		search_again(hiding);
	for (guint i = 0; i < hiding->hidden->len; i++) {
		struct mount mount = { .kind = MOUNT_HIDDEN_FILE,
				       .target = hiding->hidden->pdata[i] };
		if (g_str_has_suffix(mount.target, "/"))
			mount.kind = MOUNT_HIDDEN_FOLDER;
		mount_list_add(mounts, mount);
	}
	pthread_mutex_unlock(&hiding->lock);
}

bool hiding_allows(const struct hiding *hiding, const char *path)
{
	return is_within_any(path, hiding->allowed);
}

bool hiding_hides(struct hiding *hiding, const char *path)
{
	pthread_mutex_lock(&hiding->lock);
	const bool hides = is_within_any(path, hiding->hidden);
	pthread_mutex_unlock(&hiding->lock);
	return hides;
}
