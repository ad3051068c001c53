#include "ops/base_ref.h"

#include "base/text.h"
#include "git/branch.h"

static bool is_branch_or_tag(const char *root, const char *ref)
{
	g_autofree char *name =
		git_line(git_run(&(struct git){ root }, NULL, "rev-parse", "--verify",
				 "--symbolic-full-name", "--end-of-options", ref, NULL));

	return name && g_regex_match_simple("^refs/(heads|remotes|tags)/", name, G_REGEX_RAW, 0);
}

bool base_ref_resolve(const struct session *session, const char *ref, char **commit, GError **err)
{
	const char *root = session->workspace->root;

	if (!ref)
		return true;
	/* A reader starts unasked, and a stash or a dropped commit may hold what nobody is to see.
	 */
	if (session->actor == ACTOR_MODEL && !is_branch_or_tag(root, ref))
		return fail(err, ERR_USAGE, "base must be the name of a branch or a tag");
	*commit = commit_resolve(root, ref, err);
	return *commit != NULL;
}
