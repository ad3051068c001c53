#include "review/target/commit_hook.h"

#include "base/file.h"
#include "base/text.h"
#include "config/secrets.h"
#include "sandbox/boundary.h"
#include "sandbox/exec.h"
#include "sandbox/hiding.h"

#include <fcntl.h>
#include <unistd.h>

#define MOST_FOLDERS_SEARCHED 200
#define MESSAGE_FILE "COMMIT_EDITMSG"
#define MAX_MESSAGE (1 << 20) /* bytes */

static char *common_git_dir(const struct shadow_repo *repo)
{
	return git_line(git_run(&(struct git){ repo->top }, NULL, "rev-parse",
				"--path-format=absolute", "--git-common-dir", NULL));
}

static char *hooks_folder(const struct shadow_repo *repo)
{
	g_autoptr(GString) values = git_run(&(struct git){ repo->top }, NULL, "config", "-z",
					    "--type=path", "--get-all", "core.hooksPath", NULL);
	const char *last = NULL, *users = NULL;

	/* The last value is the one by which git_run() turns hooks off. */
	for (const char *value = NULL; values && git_next(values, &value);) {
		users = last;
		last = value;
	}
	if (users)
		return g_canonicalize_filename(users, repo->top);

	g_autofree char *git_dir = common_git_dir(repo);
	return g_build_filename(text_or(git_dir, repo->git_dir), "hooks", NULL);
}

char *commit_hook_find(const struct shadow_repo *repo)
{
	if (!repo->top)
		return NULL;

	g_autofree char *folder = hooks_folder(repo);
	g_autofree char *hook = g_build_filename(folder, "commit-msg", NULL);
	if (!g_file_test(hook, G_FILE_TEST_IS_REGULAR) || access(hook, X_OK) != 0)
		return NULL;
	return g_steal_pointer(&hook);
}

static bool holds_home(const char *folder)
{
	g_autofree char *home = file_real_path(g_get_home_dir());

	return file_is_within(home, folder);
}

/* A repository may have the home folder as its top, and the hook does not get to see that. */
static const char *visible_top(const struct shadow_repo *repo)
{
	return holds_home(repo->top) ? repo->workspace->root : repo->top;
}

static void show(struct mount_list *mounts, const char *top, const char *path)
{
	if (path && !file_is_within(path, top) && !holds_home(path))
		mount_list_add(mounts, (struct mount){ MOUNT_READ_ONLY, path, path });
}

/* What git's hooks expect to find around the workspace. */
static struct mount_list *repository_mounts(const struct shadow_repo *repo, const char *hook)
{
	const char *top = visible_top(repo);
	struct mount_list *mounts = mount_list_new();
	g_autofree char *git_dir = common_git_dir(repo);
	g_autofree char *folder = g_path_get_dirname(hook);
	g_autofree char *real_hook = file_real_path(hook);

	if (!text_is(top, repo->workspace->root))
		mount_list_add(mounts, (struct mount){ MOUNT_READ_ONLY, top, top });
	show(mounts, top, git_dir);
	show(mounts, top, folder);
	show(mounts, top, real_hook);
	return mounts;
}

/* The secrets in the checkout stay hidden, and so do our own folders if they are inside it. */
static struct mount_list *covering_mounts(const struct shadow_repo *repo, const char *scratch)
{
	const char *top = visible_top(repo);
	struct mount_list *mounts = mount_list_new();
	g_autoptr(Hiding) hiding = hiding_new();
	g_autofree char *states = g_path_get_dirname(repo->workspace->state);
	g_autofree char *config = config_user_path("");
	g_autofree char *git_dir = g_build_filename(top, ".git", NULL);
	const char *const ours[] = { states, config };

	/* The hook is the user's own, so a landing need not wait for a search of all files. */
	hiding_limit_folders(hiding, MOST_FOLDERS_SEARCHED);
	hiding_add_path(hiding, top, HIDE_BELOW);
	hiding_allow(hiding, git_dir);
	hiding_add_mounts(hiding, mounts);
	for (size_t i = 0; i < COUNT(ours); i++)
		if (file_is_within(ours[i], top) && file_exists(ours[i]))
			mount_list_add(mounts,
				       (struct mount){ MOUNT_HIDDEN_FOLDER, NULL, ours[i] });
	mount_list_add(mounts, (struct mount){ MOUNT_WRITABLE, scratch, scratch });
	return mounts;
}

/* Hooks that sign a message off ask git who commits, and the sandbox hides the user's settings. */
static char **identity_variables(const struct shadow_repo *repo)
{
	static const char *const keys[] = { "user.name", "user.email" };
	g_autoptr(GStrvBuilder) env = g_strv_builder_new();
	int count = 0;

	for (size_t i = 0; i < COUNT(keys); i++) {
		g_autofree char *value = git_line(
			git_run(&(struct git){ repo->top }, NULL, "config", keys[i], NULL));
		if (!value)
			continue;
		g_autofree char *key_pair = g_strdup_printf("GIT_CONFIG_KEY_%d=%s", count, keys[i]);
		g_autofree char *value_pair =
			g_strdup_printf("GIT_CONFIG_VALUE_%d=%s", count, value);
		g_strv_builder_add_many(env, key_pair, value_pair, NULL);
		count++;
	}

	g_autofree char *count_pair = g_strdup_printf("GIT_CONFIG_COUNT=%d", count);
	g_strv_builder_add(env, count_pair);
	return g_strv_builder_end(env);
}

static bool run_hook(struct sandbox *sandbox, const char *hook, const char *scratch,
		     const struct event *cancel, struct exec_result *result, GError **err)
{
	const struct shadow_repo *repo = sandbox_repo(sandbox);
	const struct workspace *workspace = repo->workspace;
	g_autofree char *file = g_build_filename(scratch, MESSAGE_FILE, NULL);
	g_autoptr(MountList) around = repository_mounts(repo, hook);
	g_autoptr(MountList) covering = covering_mounts(repo, scratch);
	g_auto(GStrv) env = identity_variables(repo);
	const char *const argv[] = { "/bin/sh", "-c",	   "cd \"$1\" && exec \"$2\" \"$3\"",
				     "sh",	repo->top, hook,
				     file,	NULL };
	struct sandbox_spec spec = { .argv = argv,
				     .files = workspace->root,
				     .files_mount = MOUNT_READ_ONLY,
				     .env = text_list(env),
				     .mounts = around,
				     .mounts_in_files = covering };
	const struct exec_limits limits = { .time_limit = workspace->config->command_timeout_ms,
					    .cancel = cancel };

	/* A linter may write a cache beside itself. That goes to a layer which is thrown away. */
	if (sandbox_has_layers(sandbox) && !file_is_within(workspace->state, workspace->root))
		spec.files_mount = MOUNT_LAYERED;
	return exec_run(sandbox, spec, &limits, result, err);
}

static void refuse(struct sandbox *sandbox, const char *hook, const char *message,
		   struct exec_result *result, GError **err)
{
	g_auto(GStrv) secrets = secrets_known(sandbox_repo(sandbox)->workspace->config);
	g_autofree char *tail = exec_masked_tail(result, text_list(secrets));
	g_autofree char *words = text_clean(text_or(tail, ""), TEXT_BLOCK);
	g_autofree char *ending = exec_describe(result);
	g_autofree char *boundary = boundary_explain(
		sandbox, &(struct failed_command){ .script = hook, .output = words });
	g_autoptr(GString) text = g_string_new(NULL);

	g_string_printf(text,
			COMMIT_HOOK_REFUSED " \"%.*s\" (%s). Reword it with -m, or use --skip-hook",
			(int)strcspn(message, "\n"), message, ending);
	if (*g_strstrip(words))
		g_string_append_printf(text, ". The hook said:\n%s", words);
	if (boundary)
		g_string_append_printf(text, "\n%s", boundary);
	error_set(err, ERR_FAILED, "%s", text->str);
}

/* The hook may have put a link or a pipe in the file's place. */
static char *read_message(const char *scratch, GError **err)
{
	autofd int folder = file_open_folder(scratch);
	autofd int fd =
		file_open_beneath(folder, MESSAGE_FILE, O_RDONLY | O_NOFOLLOW | O_NONBLOCK, 0);
	struct stat st;

	if (fd < 0 || fstat(fd, &st) != 0 || !S_ISREG(st.st_mode))
		return fail_null(err, ERR_FAILED, "the commit-msg hook left no message");
	g_autoptr(GBytes) bytes =
		file_read_fd(fd, "the commit-msg hook's message", MAX_MESSAGE, err);
	if (!bytes)
		return NULL;
	g_autofree char *message = text_clean(span_of_bytes(bytes).start, TEXT_BLOCK);
	if (!*g_strchomp(message))
		return fail_null(err, ERR_FAILED, "the commit-msg hook left no message");
	return g_steal_pointer(&message);
}

static char *judge_in(struct sandbox *sandbox, const char *hook, const char *message,
		      const char *scratch, const struct event *cancel, GError **err)
{
	g_autofree char *file = g_build_filename(scratch, MESSAGE_FILE, NULL);
	const struct git git = { sandbox_repo(sandbox)->top, .input = span_of(message) };
	g_autoptr(GString) tidied = git_run(&git, err, "stripspace", NULL);
	g_auto(ExecResult) result = { 0 };

	if (!tidied || !file_save(file, span_of_string(tidied), FILE_CACHED, err) ||
	    !run_hook(sandbox, hook, scratch, cancel, &result, err))
		return NULL;
	if (result.exit.ending == ENDED_CANCELLED)
		return fail_null(err, ERR_FAILED, "stopped while the commit-msg hook ran");
	if (exec_passed(&result))
		return read_message(scratch, err);
	refuse(sandbox, hook, message, &result, err);
	return NULL;
}

char *commit_hook_judge(const struct shadow_repo *repo, const char *hook, const char *message,
			const struct event *cancel, GError **err)
{
	g_autofree char *scratch = g_dir_make_tmp("dshboard-message-XXXXXX", err);

	if (!scratch)
		return NULL;

	struct sandbox *sandbox = sandbox_new(repo, err);
	char *judged = NULL;
	if (sandbox)
		judged = judge_in(sandbox, hook, message, scratch, cancel, err);
	sandbox_free(sandbox);
	file_remove_tree(scratch);
	return judged;
}
