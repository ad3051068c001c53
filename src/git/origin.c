#include "git/origin.h"

#include "base/text.h"

#define TIME_LIMIT_MINUTES 10
#define MAX_SAID 600 /* bytes of git's words in a message */
#define HEADS "refs/heads/"

static char **environment(void)
{
	/* We may have been started by a git hook, whose variables name another repository. */
	static const char *const dropped[] = { "GIT_DIR",
					       "GIT_WORK_TREE",
					       "GIT_INDEX_FILE",
					       "GIT_COMMON_DIR",
					       "GIT_OBJECT_DIRECTORY",
					       "GIT_ALTERNATE_OBJECT_DIRECTORIES",
					       "GIT_QUARANTINE_PATH",
					       "GIT_NAMESPACE",
					       "GIT_PREFIX" };
	char **env = g_get_environ();

	for (size_t i = 0; i < COUNT(dropped); i++)
		env = g_environ_unsetenv(env, dropped[i]);
	env = g_environ_setenv(env, "GIT_TERMINAL_PROMPT", "0", TRUE);
	env = g_environ_setenv(env, "GCM_INTERACTIVE", "never", TRUE);
	return g_environ_setenv(env, "SSH_ASKPASS_REQUIRE", "never", FALSE);
}

/*
 * Git's words on one line. Left out are its hints, which advise commands that do not fit here, what
 * our own message says already, and logins in addresses.
 */
static char *describe_failure(const GString *errors)
{
	g_autoptr(GRegex) unwanted = g_regex_new(
		"^(hint:.*|To \\S+|error: failed to push some refs.*)$|\\b[0-9a-f]{40,} -> |"
		"(?<=://)[^/@\\s]+@",
		G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
	g_autofree char *kept = g_regex_replace_literal(unwanted, errors->str, -1, 0, "", 0, NULL);
	g_autofree char *clean = text_clean(text_or(kept, "it said nothing"), TEXT_LINE);
	g_auto(GStrv) words = text_split(clean, " ");
	g_autofree char *line = g_strjoinv(" ", words);

	return text_cut(line, MAX_SAID);
}

/* `argv` is "git", the subcommand and its arguments. */
static GString *run(const struct origin_link *link, const char *const *argv, GError **err)
{
	g_autoptr(GString) out = g_string_new(NULL);
	g_autoptr(GString) errors = g_string_new(NULL);
	g_auto(GStrv) env = environment();
	const struct command command = { .argv = argv,
					 .dir = link->repo->top,
					 .env = text_list(env),
					 .out = out,
					 .errors = errors,
					 .time_limit = (gint64)TIME_LIMIT_MINUTES * 60 * 1000,
					 .cancel = link->cancel };
	struct exit exit;

	if (!process_run(&command, &exit, err))
		return NULL;
	if (exit.ending == ENDED_CANCELLED)
		return fail_null(err, ERR_FAILED, "git %s was cancelled", argv[1]);
	if (exit.ending == ENDED_TIME_LIMIT)
		return fail_null(err, ERR_FAILED, "git %s did not end within %d minutes", argv[1],
				 TIME_LIMIT_MINUTES);
	if (exit.status == 0)
		return g_steal_pointer(&out);
	/* A hook may give its reason on either stream. */
	g_string_prepend(errors, out->str);
	g_autofree char *said = describe_failure(errors);
	return fail_null(err, ERR_FAILED, "git %s failed: %s", argv[1], said);
}

bool origin_list(const struct origin_link *link, struct origin_branches *branches, GError **err)
{
	g_autoptr(GString) out = run(link,
				     (const char *[]){ "git", "ls-remote", "--symref", "--",
						       link->remote, "HEAD", "refs/heads/*", NULL },
				     err);

	origin_branches_clear(branches);
	if (!out)
		return false;
	branches->tips = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);

	g_auto(GStrv) lines = text_split(out->str, "\n");
	for (char **line = lines; *line; line++) {
		g_auto(GStrv) fields = g_strsplit(*line, "\t", 2);
		const bool is_symbolic = g_str_has_prefix(fields[0], "ref: " HEADS);
		if (is_symbolic && text_is(fields[1], "HEAD"))
			text_take(&branches->main, g_strdup(fields[0] + strlen("ref: " HEADS)));
		else if (!is_symbolic && fields[1] && g_str_has_prefix(fields[1], HEADS))
			g_hash_table_insert(branches->tips, g_strdup(fields[1] + strlen(HEADS)),
					    g_strdup(fields[0]));
	}
	return true;
}

void origin_branches_clear(struct origin_branches *branches)
{
	g_clear_pointer(&branches->tips, g_hash_table_unref);
	g_clear_pointer(&branches->main, g_free);
}

const char *origin_tip(const struct origin_branches *branches, const char *branch)
{
	if (!branch)
		return NULL;
	return g_hash_table_lookup(branches->tips, branch);
}

/* A fetch that was cut off may have left the commit without its files. */
static bool has_whole(const struct shadow_repo *repo, const char *commit)
{
	return git_ok(git_run(&(struct git){ repo->top }, NULL, "rev-list", "--quiet", "--objects",
			      commit, "--not", "--all", NULL));
}

bool origin_fetch(const struct origin_link *link, const char *branch, const char *commit,
		  GError **err)
{
	g_autofree char *ref = g_strconcat(HEADS, branch, NULL);
	const char *const argv[] = { "git",	   "fetch",	   "--quiet",
				     "--refmap=",  "--no-tags",	   "--no-write-fetch-head",
				     "--no-prune", "--no-auto-gc", "--no-recurse-submodules",
				     "--",	   link->remote,   ref,
				     NULL };

	if (has_whole(link->repo, commit))
		return true;
	if (!git_ok(run(link, argv, err)))
		return false;
	if (!has_whole(link->repo, commit))
		return fail(err, ERR_CONFLICT, "%s's %s has just been rewritten; try again",
			    link->remote, branch);
	return true;
}

bool origin_push(const struct origin_link *link, const char *commit, const char *branch,
		 GError **err)
{
	g_autofree char *refspec = g_strconcat(commit, ":" HEADS, branch, NULL);
	const char *const argv[] = {
		"git",	      "push",  "--quiet", "--no-follow-tags", "--no-recurse-submodules",
		link->remote, refspec, NULL
	};

	return git_ok(run(link, argv, err));
}

static char *branch_setting(const struct shadow_repo *repo, const char *branch, const char *name)
{
	g_autofree char *key = g_strjoin(".", "branch", branch, name, NULL);

	return git_line(git_run(&(struct git){ repo->top }, NULL, "config", "--get", key, NULL));
}

char *origin_upstream(const struct origin_link *link, const char *branch)
{
	g_autofree char *remote = branch_setting(link->repo, branch, "remote");
	g_autofree char *merge = branch_setting(link->repo, branch, "merge");

	if (!text_is(remote, link->remote) || !merge || !g_str_has_prefix(merge, HEADS))
		return NULL;
	return g_strdup(merge + strlen(HEADS));
}

char **origin_subjects_ahead(const struct shadow_repo *repo, const char *commit, const char *other)
{
	g_autoptr(GString) out =
		git_run(&(struct git){ repo->top }, NULL, "log", "-z", "--no-show-signature",
			"--format=%s", commit, "--not", other, NULL);
	g_autoptr(GStrvBuilder) subjects = g_strv_builder_new();

	for (const char *subject = NULL; out && git_next(out, &subject);)
		g_strv_builder_add(subjects, subject);
	return g_strv_builder_end(subjects);
}
