#include "board/workspace.h"

#include "base/file.h"
#include "base/text.h"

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

	root = root ? root : find_upward(here, repositories, NULL);
	return root ? root : g_steal_pointer(&here);
}

struct state_owner workspace_as_owner(const struct workspace *w)
{
	return (struct state_owner){ w->state, w->root, w->identity, w->board };
}

static bool load_config(struct workspace *w, GError **err)
{
	g_autofree char *trust = workspace_path(w, TRUST_FILE);

	config_free(w->config);
	w->config = config_load(&(struct config_sources){ w->root, w->extra_config, trust }, err);
	if (!w->config)
		return false;
	text_take(&w->board,
		  w->config->store_path ? file_expand(w->config->store_path, w->root) : NULL);
	return true;
}

/* Trust is in the state folder, so the configuration is read again once that is the right one. */
static bool find_state(struct workspace *w, GError **err)
{
	const struct state_owner owner = workspace_as_owner(w);
	const enum state_fit fit = state_check(&owner);

	w->state_absent = fit == STATE_ABSENT;
	return fit != STATE_UNSETTLED || (state_settle(&owner, err) && load_config(w, err));
}

struct workspace *workspace_open(const char *dir, const char *extra_config, GError **err)
{
	g_autoptr(Workspace) w = g_new0(struct workspace, 1);

	if (!g_file_test(dir, G_FILE_TEST_IS_DIR))
		return fail_null(err, ERR_USAGE, "%s is not a folder", dir);
	w->root = find_root(dir);
	w->state = state_folder(w->root);
	w->extra_config = extra_config ? g_canonicalize_filename(extra_config, NULL) : NULL;

	w->identity = identity_of(w->root);
	if (!load_config(w, err) || !find_state(w, err))
		return NULL;
	w->store = store_new(w->board, w->state);
	return g_steal_pointer(&w);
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

void workspace_free(struct workspace *workspace)
{
	if (!workspace)
		return;
	if (workspace->state_absent)
		workspace_record_owner(workspace);
	store_free(workspace->store);
	config_free(workspace->config);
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
