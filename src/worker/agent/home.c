#include "worker/agent/home.h"

#include "base/embedded.h"
#include "base/file.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

struct home_copying {
	const struct worker_context *work;
	const char *const *omitted;
	gint64 bytes;
};

char *agent_home_folder(const struct workspace *workspace)
{
	return workspace_path(workspace, "agents");
}

char *agent_home_path(const struct workspace *workspace, const char *conversation_path)
{
	g_autofree char *folder = agent_home_folder(workspace);

	return g_build_filename(folder, strrchr(conversation_path, '/'), NULL);
}

static char *copy_path(const struct worker_context *work, const char *original)
{
	g_autofree char *home = agent_home_path(work->workspace, work->conversation_path);
	g_autofree char *real = file_real_path(home);

	return g_build_filename(real, "root", original, NULL);
}

char *agent_home_files(const struct worker_context *work)
{
	return copy_path(work, g_get_home_dir());
}

void agent_home_remove(const struct worker_context *work)
{
	g_autofree char *path = agent_home_path(work->workspace, work->conversation_path);

	file_remove_tree(path);
}

/*
 * The user may have moved an agent's folder with a variable. The agent does not get that variable,
 * so the folder is copied from where it really is to its usual path.
 */
static char *source_of(const char *path)
{
	const cJSON *row;

	cJSON_ArrayForEach(row, json_get(embedded_yaml("agents.yaml"), "movedBy")) {
		g_autofree char *usual = file_expand(row->string, "/");
		const char *moved = text_or(g_getenv(row->valuestring), "");
		if (g_path_is_absolute(moved) && file_is_within(path, usual))
			return g_build_filename(moved, path + strlen(usual), NULL);
	}
	return g_strdup(path);
}

static bool copy_file(struct home_copying *copying, const char *from, const char *to,
		      const struct stat *st, GError **err)
{
	copying->bytes += st->st_size;
	if (copying->bytes > AGENT_HOME_MAX_BYTES)
		return fail(err, ERR_FAILED,
			    "the agent's writable folders pass 1 GiB at %s; name what it does not "
			    "need under 'omit'",
			    from);

	autofd int in = open(from, O_RDONLY | O_CLOEXEC);
	if (in < 0)
		return fail_errno(err, "cannot copy %s", from);

	const mode_t mode = (st->st_mode & 0700) | 0600;
	autofd int out = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
	if (out < 0 || !file_copy_content(in, out))
		return fail_errno(err, "cannot copy %s", from);
	return true;
}

static bool copy_any(struct home_copying *copying, const char *from, const char *to, GError **err);

static bool copy_children(struct home_copying *copying, const char *from, const char *to,
			  GError **err)
{
	g_auto(GStrv) names = file_list(from);

	if (!file_make_folder(to, 0700, err))
		return false;
	for (char **name = names; *name; name++) {
		g_autofree char *source = g_build_filename(from, *name, NULL);
		g_autofree char *target = g_build_filename(to, *name, NULL);
		if (event_raised(copying->work->cancel))
			return fail(err, ERR_FAILED, "stopped");
		if (!g_strv_contains(copying->omitted, *name) &&
		    !copy_any(copying, source, target, err))
			return false;
	}
	return true;
}

/* Settings are often links into a repository of dotfiles, so a link to a file becomes that file. */
static bool copy_any(struct home_copying *copying, const char *from, const char *to, GError **err)
{
	g_autofree char *link = g_file_read_link(from, NULL);
	struct stat st;
	const bool exists = stat(from, &st) == 0;

	if (exists && S_ISREG(st.st_mode))
		return copy_file(copying, from, to, &st, err);
	if (link) {
		if (symlink(link, to) != 0)
			return fail_errno(err, "cannot copy %s", from);
		return true;
	}
	if (exists && S_ISDIR(st.st_mode))
		return copy_children(copying, from, to, err);
	return true;
}

/* A path that does not exist is taken for a file if its name has an extension. */
static bool names_a_file(const char *path)
{
	const char *name = strrchr(path, '/') + 1;

	return *name && strchr(name + 1, '.');
}

/* The copy is built under another name, so that an interrupted one is never taken for whole. */
static bool make_copy(struct home_copying *copying, const char *path, const char *copy,
		      GError **err)
{
	g_autofree char *given = source_of(path);
	g_autofree char *source = file_real_path(given);
	g_autofree char *home =
		agent_home_path(copying->work->workspace, copying->work->conversation_path);
	g_autofree char *draft = g_build_filename(home, "fresh", NULL);
	g_autofree char *parent = g_path_get_dirname(copy);

	if (sandbox_forbids(copying->work->pool->sandbox, source))
		return fail(err, ERR_FAILED,
			    "%s cannot be writable for an agent; name only the folders of its "
			    "settings and login",
			    given);
	if (!file_exists(source)) {
		if (names_a_file(path))
			return true;
		return file_make_folder(copy, 0700, err);
	}
	file_remove_tree(draft);
	if (!file_make_folder(parent, 0700, err) || !copy_any(copying, source, draft, err))
		return false;
	if (rename(draft, copy) != 0)
		return fail_errno(err, "cannot copy %s", source);
	return true;
}

/* Of two equal paths, the later counts as inside the earlier. */
static bool is_inside_another(char *const *paths, char *const *path)
{
	for (char *const *other = paths; *other; other++) {
		if (other >= path && text_is(*path, *other))
			continue;
		if (file_is_within(*path, *other))
			return true;
	}
	return false;
}

bool agent_home_prepare(const struct worker_context *work, struct mount_list *mounts, GError **err)
{
	g_auto(GStrv) paths = json_texts(json_get(work->agent, "writable"));
	g_auto(GStrv) omitted = json_texts(json_get(work->agent, "omit"));
	struct home_copying copying = { work, text_list(omitted) };

	for (char **path = paths; *path; path++) {
		g_autofree char *full = file_expand(*path, work->workspace->root);
		text_take(path, g_canonicalize_filename(full, "/"));
	}
	for (char **path = paths; *path; path++) {
		if (is_inside_another(paths, path))
			continue;
		g_autofree char *copy = copy_path(work, *path);
		g_autofree char *real = file_real_path(copy);
		/* An earlier config may have let the agent write the folder above, and put a link
		 * here. */
		if (!text_is(real, copy))
			return fail(err, ERR_FAILED,
				    "the agent made its copy of %s a link; dispatch the task again",
				    *path);
		if (!file_exists(copy) && !make_copy(&copying, *path, copy, err))
			return false;
		if (file_exists(copy))
			mount_list_add(mounts, (struct mount){ MOUNT_WRITABLE, copy, *path });
	}
	return true;
}
