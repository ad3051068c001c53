#include "worker/agent/home.h"

#include "base/embedded.h"
#include "base/file.h"
#include "base/mask.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#define MAX_LINKED_BYTES ((gint64)100 << 20)
#define MAX_NESTED_LINKS 3
#define MAX_SETTINGS_BYTES ((size_t)64 << 20)

struct home_copying {
	const struct worker_context *work;
	const char *const *omitted, *const *secrets;
	gint64 bytes;
	const char *top;    /* the `writable` path that is being copied */
	int links;	    /* links to folders that have been followed to get here */
	gint64 before_link; /* `bytes` as it was at the first of those */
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

/* The length stays the same, so that a binary file keeps its layout. */
static void blank_secrets(const char *const *secrets, GString *text)
{
	for (; *secrets; secrets++) {
		const size_t len = strlen(*secrets);
		char *end = text->str + text->len;
		for (char *at = text->str; (at = memmem(at, (size_t)(end - at), *secrets, len));
		     at += len)
			memset(at, 'x', len);
	}
}

/* Keys also lie in backups of settings, and in logs. */
static bool copy_without_secrets(const struct home_copying *copying, int in, int out)
{
	g_autoptr(GString) text = g_string_new(NULL);
	char block[65536];
	ssize_t got;

	while ((got = TEMP_FAILURE_RETRY(read(in, block, sizeof(block)))) > 0) {
		g_string_append_len(text, block, got);
		blank_secrets(copying->secrets, text);

		const size_t whole =
			text->len - mask_partial_at_end(copying->secrets, span_of_string(text));
		if (!file_write_all(out, (struct span){ text->str, whole }))
			return false;
		g_string_erase(text, 0, (gssize)whole);
	}
	return got == 0 && file_write_all(out, span_of_string(text));
}

static bool copy_content(const struct home_copying *copying, int in, int out)
{
	if (*copying->secrets)
		return copy_without_secrets(copying, in, out);
	return file_copy_content(in, out);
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

	if (copying->links && copying->bytes - copying->before_link > MAX_LINKED_BYTES)
		return fail(err, ERR_FAILED, "it holds over 100 MiB");

	autofd int in = open(from, O_RDONLY | O_CLOEXEC);
	if (in < 0)
		return fail_errno(err, "cannot copy %s", from);

	const mode_t mode = (st->st_mode & 0700) | 0600;
	autofd int out = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
	if (out < 0 || !copy_content(copying, in, out))
		return fail_errno(err, "cannot copy %s", from);
	return true;
}

static bool copy_any(struct home_copying *copying, const char *from, const char *to, GError **err);

/* A name with a slash before it counts only at the top, so that a skill may be called "debug". */
static bool is_omitted(const struct home_copying *copying, const char *folder, const char *name)
{
	g_autofree char *at_top = g_strconcat("/", name, NULL);

	if (text_is(folder, copying->top) && g_strv_contains(copying->omitted, at_top))
		return true;
	if (copying->links && text_is(name, ".git"))
		return true;
	return g_strv_contains(copying->omitted, name);
}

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
		if (!is_omitted(copying, from, *name) && !copy_any(copying, source, target, err))
			return false;
	}
	return true;
}

static bool copy_linked_folder(struct home_copying *copying, const char *from, const char *to,
			       GError **err)
{
	g_autofree char *target = file_real_path(from);
	g_autofree char *folder = g_path_get_dirname(from);
	struct home_copying inner = *copying;

	if (sandbox_forbids(copying->work->pool->sandbox, target))
		return fail(err, ERR_FAILED, "it leads to a private folder");
	if (file_is_within(folder, target) || copying->links == MAX_NESTED_LINKS)
		return fail(err, ERR_FAILED, "it leads in a circle, or through too many links");
	if (!inner.links++)
		inner.before_link = inner.bytes;
	if (!copy_children(&inner, target, to, err))
		return false;
	copying->bytes = inner.bytes;
	return true;
}

/* A link to a folder that cannot be copied stays a link, which leads nowhere in most sandboxes. */
static bool follow_link(struct home_copying *copying, const char *from, const char *to)
{
	g_autoptr(GError) error = NULL;

	if (copy_linked_folder(copying, from, to, &error))
		return true;
	file_remove_tree(to);
	log_print(copying->work->log, LOG_NOTICE, "%s is not given a copy of %s: %s",
		  copying->work->agent->string, from, error->message);
	return false;
}

/* Settings and skills are often links into a repository of dotfiles, so links are followed. */
static bool copy_any(struct home_copying *copying, const char *from, const char *to, GError **err)
{
	g_autofree char *link = g_file_read_link(from, NULL);
	struct stat st;
	const bool exists = stat(from, &st) == 0;

	if (exists && S_ISREG(st.st_mode))
		return copy_file(copying, from, to, &st, err);
	if (link && exists && S_ISDIR(st.st_mode) && follow_link(copying, from, to))
		return true;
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
	copying->top = source;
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

bool agent_home_prepare(const struct worker_context *work, const char *const *secrets,
			struct mount_list *mounts, GError **err)
{
	g_auto(GStrv) paths = json_texts(json_get(work->agent, "writable"));
	g_auto(GStrv) omitted = json_texts(json_get(work->agent, "omit"));
	struct home_copying copying = { work, text_list(omitted), secrets };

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

char *agent_home_original(const char *path)
{
	g_autofree char *source = source_of(path);

	return file_real_path(source);
}

/* Takes the descriptor, which may be -1. */
static GString *read_settings(int taken)
{
	autofd int fd = taken;
	struct stat st;

	if (fd < 0 || fstat(fd, &st) != 0 || !S_ISREG(st.st_mode))
		return NULL;
	g_autoptr(GBytes) bytes = file_read_fd(fd, "settings", MAX_SETTINGS_BYTES, NULL);
	if (!bytes)
		return NULL;
	return g_string_new(span_of_bytes(bytes).start);
}

GString *agent_home_read_original(const char *path)
{
	g_autofree char *source = source_of(path);

	return read_settings(open(source, O_RDONLY | O_NONBLOCK | O_CLOEXEC));
}

/* The agent may have put links and pipes among its copies, so none is followed or waited for. */
static int open_copy(const struct worker_context *work, const char *path, int flags)
{
	g_autofree char *root_path = copy_path(work, "/");
	autofd int root = file_open_folder(root_path);

	if (root < 0)
		return -1;
	return file_open_beneath(root, path + 1, flags | O_NOFOLLOW | O_NONBLOCK, 0600);
}

GString *agent_home_read(const struct worker_context *work, const char *path)
{
	return read_settings(open_copy(work, path, O_RDONLY));
}

/* The file is written in place, because it may be a mount point in a sandbox that is running. */
bool agent_home_write(const struct worker_context *work, const char *path, const GString *text,
		      GError **err)
{
	g_autofree char *parent = g_path_get_dirname(path);
	autofd int folder = open_copy(work, parent, O_RDONLY | O_DIRECTORY);

	if (folder < 0)
		return true;
	if (!text && unlinkat(folder, strrchr(path, '/') + 1, 0) != 0)
		return fail_errno(err, "cannot remove the agent's copy of %s", path);
	if (!text)
		return true;

	autofd int fd = open_copy(work, path, O_WRONLY | O_CREAT);
	if (fd < 0 || !file_write_all(fd, span_of_string(text)) ||
	    ftruncate(fd, (off_t)text->len) != 0)
		return fail_errno(err, "cannot write the agent's copy of %s", path);
	return true;
}
