#include "review/pulls/fork.h"

#include "base/text.h"
#include "forge/provider.h"
#include "git/git.h"

/* The path in an address, in lower case, or NULL for a local folder. It takes `address`. */
static char *repository_in(char *address)
{
	g_autofree char *owned = address;
	g_autoptr(cJSON) settings = cJSON_CreateObject();

	if (!owned || !forge_repository_guess(settings, owned))
		return NULL;
	return g_ascii_strdown(json_string(settings, "repo"), -1);
}

/* Git's `insteadOf` may complete an abbreviated address, or send a whole one to a local mirror. */
static char *repository_of(const struct shadow_repo *repo, const char *remote)
{
	const struct git git = { repo->top };
	g_autofree char *key = g_strjoin(".", "remote", remote, "url", NULL);
	char *name = repository_in(
		git_line(git_run(&git, NULL, "remote", "get-url", "--", remote, NULL)));

	if (name)
		return name;
	return repository_in(git_line(git_run(&git, NULL, "config", "--get", key, NULL)));
}

/* A service may be installed under a path of its own. */
static bool is_synced(const struct pull_session *session, const char *name)
{
	g_autofree char *synced = g_ascii_strdown(session->repository->repo, -1);
	g_autofree char *ending = g_strconcat("/", synced, NULL);

	return name && (text_is(name, synced) || g_str_has_suffix(name, ending));
}

static char *find_upstream(const struct pull_session *session)
{
	g_autoptr(GString) out = git_run(&(struct git){ session->repo->top }, NULL, "remote", NULL);
	g_auto(GStrv) remotes = text_split(out ? out->str : "", "\n");

	for (char **remote = remotes; *remote; remote++) {
		g_autofree char *name = repository_of(session->repo, *remote);
		if (is_synced(session, name))
			return g_strdup(*remote);
	}
	return NULL;
}

bool pull_session_find_fork(struct pull_session *session, GError **err)
{
	g_autofree char *name = repository_of(session->repo, ORIGIN);
	const char *synced = session->repository->repo;

	if (!name || is_synced(session, name))
		return true;
	if (session->repository->provider == &gitlab_provider)
		return fail(err, ERR_FAILED,
			    "origin is %s and sync.repo is %s, and a merge request from a fork is "
			    "not supported; accept it with --branch, and push that yourself",
			    name, synced);
	text_take(&session->upstream_name, find_upstream(session));
	if (!session->upstream_name)
		return fail(
			err, ERR_FAILED,
			"origin is %s, and no remote is %s, which sync.repo names; if origin is "
			"your fork of it, run 'git remote add upstream' with its address",
			name, synced);
	session->upstream.remote = session->upstream_name;
	text_take(&session->fork, g_steal_pointer(&name));
	return true;
}
