#include "git/git.h"

#include "base/file.h"
#include "base/text.h"
#include "base/thread.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#define WRITER_PATIENCE_MS 30000
#define LARGE_FILE_MIB 32
#define LARGE_FILES_IN_PIECES "core.bigFileThreshold=" G_STRINGIFY(LARGE_FILE_MIB) "m"

static void add_variable(GStrvBuilder *env, const char *name, const char *value)
{
	if (!value)
		return;

	g_autofree char *pair = g_strconcat(name, "=", value, NULL);
	g_strv_builder_add(env, pair);
}

/* Git starts sooner without one, and our own repository holds bytes and not text. */
static bool is_locale(const char *pair)
{
	return g_str_has_prefix(pair, "LC_") || g_str_has_prefix(pair, "LANG");
}

/*
 * We may have been started by a git hook, whose variables name another repository. Only the user's
 * configuration and identity are passed on, and only to git in their own repository.
 */
static bool is_passed_on(const struct git *git, const char *pair)
{
	if (git->dir && is_locale(pair))
		return false;
	if (!g_str_has_prefix(pair, "GIT_"))
		return true;
	if (git->dir)
		return false;
	return g_str_has_prefix(pair, "GIT_CONFIG") || g_str_has_prefix(pair, "GIT_AUTHOR_") ||
	       g_str_has_prefix(pair, "GIT_COMMITTER_");
}

static char **environment(const struct git *git)
{
	g_autoptr(GStrvBuilder) env = g_strv_builder_new();
	g_auto(GStrv) ours = g_get_environ();

	for (char **pair = ours; *pair; pair++)
		if (is_passed_on(git, *pair))
			g_strv_builder_add(env, *pair);
	g_strv_builder_add_many(env, "GIT_OPTIONAL_LOCKS=0", "GIT_TERMINAL_PROMPT=0", NULL);
	if (git->dir)
		g_strv_builder_add_many(env, "GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1",
					"GIT_LITERAL_PATHSPECS=1",
					"GIT_AUTHOR_DATE=@1000000000 +0000",
					"GIT_COMMITTER_DATE=@1000000000 +0000", NULL);
	add_variable(env, "GIT_DIR", git->dir);
	add_variable(env, "GIT_WORK_TREE", git->work_tree);
	add_variable(env, "GIT_INDEX_FILE", git->index);
	if (git->alternates) {
		/* Without quotes, git would take a path with a colon for a list. */
		g_autofree char *escaped = g_strescape(git->alternates, NULL);
		g_autofree char *quoted = g_strdup_printf("\"%s\"", escaped);
		add_variable(env, "GIT_ALTERNATE_OBJECT_DIRECTORIES", quoted);
	}
	return g_strv_builder_end(env);
}

static bool has_failed(const struct git *git, const struct exit *exit)
{
	if (exit->ending == ENDED_BY_SINK)
		return false;
	if (git->status && exit->status == 1)
		return false;
	return exit->status > 0;
}

static const char *subcommand_of(const char *const *args)
{
	while (text_is(*args, "-c"))
		args += 2;
	return *args;
}

/* A diff would take any such file for binary, and git_update_index() sees to those itself. */
static bool may_read_large_files_in_pieces(const char *subcommand)
{
	return !text_is(subcommand, "diff-tree") && !text_is(subcommand, "update-index");
}

static char **command_line(const char *const *args)
{
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

	g_strv_builder_add_many(builder, "git", "-c", "core.hooksPath=/dev/null", "-c",
				"core.fsmonitor=", NULL);
	if (may_read_large_files_in_pieces(subcommand_of(args)))
		g_strv_builder_add_many(builder, "-c", LARGE_FILES_IN_PIECES, NULL);
	g_strv_builder_addv(builder, (const char **)args);
	return g_strv_builder_end(builder);
}

bool git_open(const struct git *git, const char *const *args, struct process *process, GError **err)
{
	g_auto(GStrv) argv = command_line(args);
	g_auto(GStrv) env = environment(git);
	const struct command command = { .argv = text_list(argv),
					 .dir = git->cwd,
					 .env = text_list(env),
					 .in_session = git->dir != NULL };

	return process_start(process, &command, err);
}

void git_await_writers(const char *writer_lock)
{
	autofd int folder = open(writer_lock, O_RDONLY | O_CLOEXEC);

	if (folder >= 0 && file_lock_within(folder, WRITER_PATIENCE_MS))
		flock(folder, LOCK_UN);
}

static bool run_with_lock(struct command *command, const char *writer_lock, struct exit *exit,
			  GError **err)
{
	if (!writer_lock)
		return process_run(command, exit, err);

	autofd int folder = open(writer_lock, O_RDONLY | O_CLOEXEC);
	/* It does not wait, because a worker may have locked its own folder. */
	flock(folder, LOCK_SH | LOCK_NB);
	command->extra_fd = folder;

	const bool ran = process_run(command, exit, err);
	/* Closing is not enough, since a filter may have left a server that has the descriptor. */
	flock(folder, LOCK_UN);
	return ran;
}

GString *git_runv(const struct git *git, const char *const *args, GError **err)
{
	g_autoptr(GString) out = g_string_new(NULL);
	g_autoptr(GString) errors = g_string_new(NULL);
	struct exit exit;
	g_auto(GStrv) argv = command_line(args);
	g_auto(GStrv) env = environment(git);
	struct command command = { .argv = text_list(argv),
				   .dir = git->cwd,
				   .env = text_list(env),
				   .input = git->input,
				   .out = git->sink ? NULL : out,
				   .errors = errors,
				   .sink = git->sink,
				   .time_limit = git->time_limit,
				   .cancel = git->cancel,
				   .in_session = git->dir != NULL };
	if (!run_with_lock(&command, git->writer_lock, &exit, err))
		return NULL;
	if (git->status)
		*git->status = exit.status;
	if (has_failed(git, &exit)) {
		g_autofree char *said = text_cut(g_strstrip(errors->str), 600);
		return fail_null(err, ERR_FAILED, "git %s failed: %s", subcommand_of(args),
				 text_or(said, "it said nothing"));
	}
	return g_steal_pointer(&out);
}

GString *git_run(const struct git *git, GError **err, ...)
{
	g_autoptr(GPtrArray) args = g_ptr_array_new();
	va_list list;

	va_start(list, err);
	for (char *arg; (arg = va_arg(list, char *));)
		g_ptr_array_add(args, arg);
	va_end(list);
	g_ptr_array_add(args, NULL);
	return git_runv(git, (const char *const *)args->pdata, err);
}

struct git_async {
	struct git git;
	char **args;
	pthread_t thread;
	GString *out;
	GError *error;
};

static void *run_on_thread(void *data)
{
	struct git_async *async = data;

	async->out = git_runv(&async->git, text_list(async->args), &async->error);
	return NULL;
}

struct git_async *git_start(const struct git *git, const char *const *args)
{
	struct git_async *async = g_new(struct git_async, 1);

	*async = (struct git_async){ *git, g_strdupv((char **)args) };
	thread_start_or_abort(&async->thread, run_on_thread, async);
	return async;
}

GString *git_finish(struct git_async *async, GError **err)
{
	g_autofree struct git_async *owned = async;

	pthread_join(owned->thread, NULL);
	g_strfreev(owned->args);
	if (owned->error)
		g_propagate_error(err, owned->error);
	return owned->out;
}

void git_abandon(struct git_async *async)
{
	git_ok(git_finish(async, NULL));
}

static bool is_large_file(const char *folder, const char *name)
{
	g_autofree char *path = g_build_filename(folder, name, NULL);
	struct stat st;

	return lstat(path, &st) == 0 && st.st_size > (off_t)LARGE_FILE_MIB << 20;
}

static bool update_small_files(struct git git, const char *how, const GString *paths, GError **err)
{
	if (paths->len == 0)
		return true;
	git.input = span_of_string(paths);
	return git_ok(git_run(&git, err, "update-index", "--remove", "--replace", how, "-z",
			      "--stdin", NULL));
}

/* They go straight into a pack, which git 2.39 loses if it syncs other objects in a batch. */
static bool update_large_files(struct git git, const char *how, const GString *paths, GError **err)
{
	if (paths->len == 0)
		return true;
	git.input = span_of_string(paths);
	return git_ok(git_run(&git, err, "-c", LARGE_FILES_IN_PIECES, "-c",
			      "core.fsyncMethod=fsync", "-c", "pack.compression=1", "update-index",
			      "--remove", "--replace", how, "-z", "--stdin", NULL));
}

bool git_update_index(struct git git, const char *how, const GString *paths, GError **err)
{
	g_autoptr(GString) small = g_string_new(NULL);
	g_autoptr(GString) large = g_string_new(NULL);

	for (const char *path = NULL; git_next(paths, &path);)
		git_add_item(is_large_file(git.cwd, path) ? large : small, path);
	return update_small_files(git, how, small, err) && update_large_files(git, how, large, err);
}

bool git_copy_index(const char *from, const char *to, GError **err)
{
	struct stat st;

	if (stat(from, &st) != 0)
		return fail_errno(err, "cannot read %s", from);
	g_autoptr(GBytes) index = file_read(from, G_MAXINT, err);
	if (!index)
		return false;
	return git_save_index(to, span_of_bytes(index), st.st_mtim, err);
}

bool git_save_index(const char *path, struct span content, struct timespec time, GError **err)
{
	if (!file_save(path, content, FILE_CACHED, err))
		return false;
	if (utimensat(AT_FDCWD, path, (struct timespec[]){ time, time }, 0) != 0)
		return fail_errno(err, "cannot write %s", path);
	return true;
}

void git_unlock_index(const char *path)
{
	g_autofree char *lock = g_strconcat(path, ".lock", NULL);

	unlink(lock);
}

void git_forget_index(const char *path)
{
	git_unlock_index(path);
	unlink(path);
}

char *git_line(GString *output)
{
	if (!output)
		return NULL;
	g_string_truncate(output, strcspn(output->str, "\n"));
	return g_string_free(output, FALSE);
}

bool git_ok(GString *output)
{
	if (output)
		g_string_free(output, TRUE);
	return output != NULL;
}

bool git_next(const GString *output, const char **item)
{
	if (*item)
		*item += strlen(*item) + 1;
	else
		*item = output->str;
	return *item < output->str + output->len;
}

void git_add_item(GString *list, const char *item)
{
	g_string_append_len(list, item, (gssize)strlen(item) + 1);
}
