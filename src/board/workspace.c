#include "board/workspace.h"

#include "base/file.h"
#include "base/process.h"
#include "base/text.h"
#include "board/worktree.h"

#define TRUST_FILE "trusted"

static char *find_upward(const char *dir, const char *const *marks, const char *except)
{
	g_autofree char *folder = g_strdup(dir);

	for (;; text_take(&folder, g_path_get_dirname(folder))) {
		for (const char *const *mark = marks; *mark && !text_is(folder, except); mark++) {
			g_autofree char *path = g_build_filename(folder, *mark, NULL);
			if (file_exists(path))
				return g_steal_pointer(&folder);
		}
		if (text_is(folder, "/"))
			return NULL;
	}
}

static char *find_root(const char *dir)
{
	static const char *const boards[] = { ".dsh/tasks.json", ".dsh/config.yaml", NULL };
	static const char *const repositories[] = { ".git", NULL };
	g_autofree char *home = file_real_path(g_get_home_dir());
	g_autofree char *here = file_real_path(dir);
	char *root = find_upward(here, boards, home);

	if (!root)
		root = find_upward(here, repositories, NULL);
	if (!root)
		root = g_steal_pointer(&here);
	return root;
}

struct state_owner workspace_as_owner(const struct workspace *workspace)
{
	g_autofree char *repository = g_build_filename(workspace->root, ".git", NULL);

	return (struct state_owner){ workspace->state, workspace->root, workspace->identity,
				     workspace->board, identity_of(repository) };
}

struct workspace workspace_view(const struct workspace *workspace)
{
	config_ref(workspace->config);
	return *workspace;
}

void workspace_view_change(struct workspace *view, struct config *config)
{
	g_autoptr(Config) before = view->config;

	view->config = config_ref(config);
}

void workspace_view_clear(struct workspace *view)
{
	g_clear_pointer(&view->config, config_unref);
}

struct config *workspace_read_config(const struct workspace *workspace, GError **err)
{
	g_autofree char *trust = workspace_path(workspace, TRUST_FILE);

	return config_load(
		&(struct config_sources){ workspace->root, workspace->extra_config, trust }, err);
}

char **workspace_config_paths(const struct workspace *workspace)
{
	g_autofree char *trust = workspace_path(workspace, TRUST_FILE);

	return config_paths(
		&(struct config_sources){ workspace->root, workspace->extra_config, trust });
}

/* Trust was asked about this worktree's own path, so the main one's must not lead elsewhere. */
static bool move_to_main_worktree(const char *root, char **board, GError **err)
{
	g_auto(Worktree) worktree = { 0 };

	if (!file_is_within(*board, root) || !worktree_find(&worktree, root))
		return true;
	if (!worktree.main_root)
		return fail(err, ERR_FAILED,
			    "'worktrees: shared' needs a main worktree, and this clone is bare; "
			    "give an absolute storePath instead");
	if (text_is(worktree.main_root, root))
		return true;
	text_take(board, g_strconcat(worktree.main_root, *board + strlen(root), NULL));

	g_autofree char *real = file_real_path(*board);
	if (!file_is_within(real, worktree.main_root) || file_is_within(real, worktree.git_dir))
		return fail(err, ERR_FAILED,
			    "%s leads to %s, so it is not shared; give that as storePath instead",
			    *board, real);
	return true;
}

bool workspace_find_board(const struct workspace *workspace, const struct config *config,
			  char **board, GError **err)
{
	g_clear_pointer(board, g_free);
	if (!config->store_path)
		return true;
	*board = file_expand(config->store_path, workspace->root);
	if (config->worktrees == WORKTREES_SHARED)
		return move_to_main_worktree(workspace->root, board, err);
	return true;
}

static bool load_config(struct workspace *workspace, GError **err)
{
	config_unref(workspace->config);
	workspace->config = workspace_read_config(workspace, err);
	if (!workspace->config)
		return false;
	return workspace_find_board(workspace, workspace->config, &workspace->board, err);
}

/* Trust is in the state folder, so the configuration is read again once that is the right one. */
static bool find_state(struct workspace *workspace, GError **err)
{
	const struct state_owner owner = workspace_as_owner(workspace);
	const enum state_fit fit = state_check(&owner);

	workspace->state_absent = fit == STATE_ABSENT;
	if (fit != STATE_UNSETTLED)
		return true;
	return state_settle(&owner, err) && load_config(workspace, err);
}

struct workspace *workspace_open(const char *dir, const char *extra_config, GError **err)
{
	g_autoptr(Workspace) workspace = g_new0(struct workspace, 1);

	if (!g_file_test(dir, G_FILE_TEST_IS_DIR))
		return fail_null(err, ERR_USAGE, "%s is not a folder", dir);
	workspace->root = find_root(dir);
	workspace->state = state_folder(workspace->root);
	if (extra_config)
		workspace->extra_config = g_canonicalize_filename(extra_config, NULL);

	workspace->identity = identity_of(workspace->root);
	if (!load_config(workspace, err) || !find_state(workspace, err))
		return NULL;
	workspace->store = store_new(workspace->board, workspace->root, workspace->state);
	return g_steal_pointer(&workspace);
}

void workspace_record_owner(const struct workspace *workspace)
{
	struct state_owner owner = workspace_as_owner(workspace);

	if (!file_exists(workspace->state))
		return;
	/* On an overlay, the first write gives a folder a new birth time and keeps its inode. */
	owner.identity = identity_of(workspace->root);
	if (owner.identity.inode == workspace->identity.inode &&
	    state_check(&owner) == STATE_UNSETTLED)
		state_settle(&owner, NULL);
}

bool workspace_has_left(const struct workspace *workspace)
{
	if (!file_exists(workspace->root))
		return true;
	/* Birth times do not count here, because an overlay changes them. */
	return identity_of(workspace->root).inode != workspace->identity.inode &&
	       file_system_keeps_inodes(workspace->root);
}

void workspace_free(struct workspace *workspace)
{
	if (!workspace)
		return;
	if (workspace->state_absent)
		workspace_record_owner(workspace);
	store_free(workspace->store);
	config_unref(workspace->config);
	g_free(workspace->board);
	g_free(workspace->root);
	g_free(workspace->state);
	g_free(workspace->extra_config);
	g_free(workspace);
}

char *workspace_path(const struct workspace *workspace, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_autofree char *name = g_strdup_vprintf(format, args);
	va_end(args);
	return g_build_filename(workspace->state, name, NULL);
}

bool workspace_trust(const struct workspace *workspace, GError **err)
{
	g_autofree char *path = workspace_path(workspace, TRUST_FILE);

	return file_save(path, span_of_string(workspace->config->guarded), FILE_DURABLE, err);
}

char **workspace_command(const struct workspace *workspace, const char **words)
{
	g_autofree char *self = process_self();
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

	g_strv_builder_add_many(builder, self, "-C", workspace->root, NULL);
	if (workspace->extra_config)
		g_strv_builder_add_many(builder, "--config", workspace->extra_config, NULL);
	g_strv_builder_addv(builder, words);
	return g_strv_builder_end(builder);
}
