#include "sandbox/hiding.h"

#include "base/embedded.h"
#include "base/file.h"
#include "base/text.h"
#include "config/secrets.h"

#include <fcntl.h>
#include <fnmatch.h>

/* These keep the start of a command quick. Shallow folders are searched first. */
#define MOST_FOLDERS 200    /* below each that was added */
#define MOST_FILES_READ 500 /* likewise; the others are judged by their names */
#define LARGEST_FILE_READ 16384

struct root {
	char *path;
	enum hiding_reach reach;
};

struct searched {
	char *path;
	struct timespec changed;
};

struct hiding {
	GArray *roots;	    /* of struct root */
	GPtrArray *allowed; /* paths */
	pthread_mutex_t lock;
	GArray *searched;  /* of struct searched; empty before the first search */
	GPtrArray *hidden; /* paths; that of a folder ends in a slash */
};

/* The search of one root. */
struct search {
	struct hiding *hiding;
	enum hiding_reach reach;
	GPtrArray *folders; /* in the order in which they are searched */
	int files_read;
};

static void root_clear(void *root)
{
	g_free(((struct root *)root)->path);
}

static void searched_clear(void *searched)
{
	g_free(((struct searched *)searched)->path);
}

struct hiding *hiding_new(void)
{
	struct hiding *h = g_new(struct hiding, 1);

	*h = (struct hiding){ .roots = g_array_new(FALSE, FALSE, sizeof(struct root)),
			      .allowed = g_ptr_array_new_with_free_func(g_free),
			      .searched = g_array_new(FALSE, FALSE, sizeof(struct searched)),
			      .hidden = g_ptr_array_new_with_free_func(g_free) };
	g_array_set_clear_func(h->roots, root_clear);
	g_array_set_clear_func(h->searched, searched_clear);
	pthread_mutex_init(&h->lock, NULL);
	return h;
}

void hiding_free(struct hiding *h)
{
	if (!h)
		return;
	g_array_unref(h->roots);
	g_ptr_array_unref(h->allowed);
	g_array_unref(h->searched);
	g_ptr_array_unref(h->hidden);
	pthread_mutex_destroy(&h->lock);
	g_free(h);
}

void hiding_add_folder(struct hiding *h, const char *folder, enum hiding_reach reach)
{
	const struct root root = { g_strdup(folder), reach };

	g_array_append_vals(h->roots, &root, 1);
}

void hiding_allow(struct hiding *h, const char *path)
{
	g_ptr_array_add(h->allowed, g_strdup(path));
}

/* Zero for a folder that is not there. */
static struct timespec time_of_change(const char *folder)
{
	struct stat st;

	return stat(folder, &st) == 0 ? st.st_ctim : (struct timespec){ 0 };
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

/* It takes `path`. */
static void hide(struct hiding *h, char *path)
{
	if (is_within_any(path, h->allowed) || is_within_any(path, h->hidden))
		g_free(path);
	else
		g_ptr_array_add(h->hidden, path);
}

static bool holds_packages(const char *name)
{
	const cJSON *pattern;

	cJSON_ArrayForEach(pattern, json_get(embedded_yaml("sandbox.yaml"), "packageFolders"))
		if (fnmatch(pattern->valuestring, name, 0) == 0)
			return true;
	return false;
}

static bool is_secret(struct search *s, int folder, const char *name, const struct stat *st)
{
	const enum secret_name kind = secret_name_of(name);

	if (kind == NAME_SECRET || kind == NAME_KEY)
		return secret_file(folder, name);
	if (s->reach == HIDE_AT_TOP || kind == NAME_CODE || st->st_size > LARGEST_FILE_READ)
		return false;
	return s->files_read++ < MOST_FILES_READ && secret_file(folder, name);
}

/* A symlink is passed over, since what it leads to is shown or hidden where that is. */
static void search_folder(struct search *s, const char *path)
{
	const struct searched searched = { g_strdup(path), time_of_change(path) };
	autofd int folder = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	g_auto(GStrv) names = file_list(path);
	struct stat st;

	g_array_append_vals(s->hiding->searched, &searched, 1);
	for (char **name = names; *name; name++) {
		if (fstatat(folder, *name, &st, AT_SYMLINK_NOFOLLOW) != 0)
			continue;
		if (S_ISREG(st.st_mode) && is_secret(s, folder, *name, &st))
			hide(s->hiding, g_build_filename(path, *name, NULL));
		if (!S_ISDIR(st.st_mode))
			continue;
		/* The history of a folder of scripts may hold what is hidden beside it. */
		if (secret_folder(*name) || (s->reach == HIDE_BELOW && text_is(*name, ".git")))
			hide(s->hiding, g_build_filename(path, *name, "/", NULL));
		else if (s->reach == HIDE_BELOW && !holds_packages(*name))
			g_ptr_array_add(s->folders, g_build_filename(path, *name, NULL));
	}
}

static void search_root(struct hiding *h, const struct root *root)
{
	g_autoptr(GPtrArray) folders = g_ptr_array_new_with_free_func(g_free);
	struct search search = { h, root->reach, folders };

	g_ptr_array_add(folders, g_strdup(root->path));
	for (guint i = 0; i < MIN(folders->len, MOST_FOLDERS); i++)
		search_folder(&search, folders->pdata[i]);
}

static bool is_up_to_date(const struct hiding *h)
{
	for (guint i = 0; i < h->searched->len; i++) {
		const struct searched *then = &g_array_index(h->searched, struct searched, i);
		const struct timespec now = time_of_change(then->path);
		if (now.tv_sec != then->changed.tv_sec || now.tv_nsec != then->changed.tv_nsec)
			return false;
	}
	return h->searched->len > 0;
}

char **hiding_arguments(struct hiding *h)
{
	g_autoptr(GStrvBuilder) arguments = g_strv_builder_new();

	pthread_mutex_lock(&h->lock);
	if (!is_up_to_date(h)) {
		g_array_set_size(h->searched, 0);
		g_ptr_array_set_size(h->hidden, 0);
		for (guint i = 0; i < h->roots->len; i++)
			search_root(h, &g_array_index(h->roots, struct root, i));
	}
	for (guint i = 0; i < h->hidden->len; i++) {
		const char *path = h->hidden->pdata[i];
		if (g_str_has_suffix(path, "/"))
			g_strv_builder_add_many(arguments, "--tmpfs", path, NULL);
		else
			g_strv_builder_add_many(arguments, "--ro-bind", "/dev/null", path, NULL);
	}
	pthread_mutex_unlock(&h->lock);
	return g_strv_builder_end(arguments);
}
