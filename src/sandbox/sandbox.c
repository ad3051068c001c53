#include "sandbox/sandbox.h"

#include "base/embedded.h"
#include "base/file.h"
#include "base/text.h"
#include "sandbox/hiding.h"
#include "sandbox/project_kinds.h"

#include <glob.h>
#include <pthread.h>

#define LOOPBACK "localhost,127.0.0.1,::1"

struct sandbox {
	const struct workspace *workspace;
	GPtrArray *private; /* folders of which nothing may be seen */
	GPtrArray *seen;    /* folders that are mounted */
	GPtrArray *mounts, *network_mounts, *caches;
	struct hiding *hiding; /* the secrets in tools' folders */
	pthread_mutex_t lock;
	int layers; /* -1 until it is known */
};

static const cJSON *table(const char *name)
{
	return json_get(embedded_yaml("sandbox.yaml"), name);
}

static void add(GPtrArray *args, ...) G_GNUC_NULL_TERMINATED;
static void add(GPtrArray *args, ...)
{
	va_list list;

	va_start(list, args);
	for (const char *arg; (arg = va_arg(list, const char *));)
		g_ptr_array_add(args, g_strdup(arg));
	va_end(list);
}

static void add_all(GPtrArray *args, const char *const *more, size_t count)
{
	for (size_t i = 0; more && i < count && more[i]; i++)
		add(args, more[i], NULL);
}

static bool is_within_any(const char *path, const GPtrArray *folders)
{
	for (guint i = 0; i < folders->len; i++)
		if (file_is_within(path, folders->pdata[i]))
			return true;
	return false;
}

static bool holds_private(const struct sandbox *s, const char *path)
{
	g_autofree char *real = file_real_path(path);

	for (guint i = 0; i < s->private->len; i++)
		if (file_is_within(s->private->pdata[i], real))
			return true;
	/* Toolchains live in the home folder, which comes first, but in none of the others. */
	for (guint i = 1; i < s->private->len; i++)
		if (file_is_within(real, s->private->pdata[i]))
			return true;
	return false;
}

bool sandbox_forbids(const struct sandbox *sandbox, const char *path)
{
	return text_is(path, "/tmp") || holds_private(sandbox, path);
}

/* A system folder, such as /opt, does not show the home folder inside it. */
bool sandbox_shows(const struct sandbox *s, const char *path)
{
	const char *home = s->private->pdata[0];

	for (guint i = 0; i < s->seen->len; i++)
		if (file_is_within(path, s->seen->pdata[i]) &&
		    (!file_is_within(path, home) || file_is_within(s->seen->pdata[i], home)))
			return true;
	return false;
}

static void mount(struct sandbox *s, GPtrArray *args, const char *path)
{
	g_autofree char *link = strrchr(path, '/') == path ? g_file_read_link(path, NULL) : NULL;

	if (!g_file_test(path, G_FILE_TEST_EXISTS) || sandbox_shows(s, path))
		return;
	add(args, link ? "--symlink" : "--ro-bind", link ? link : path, path, NULL);
	add(s->seen, path, NULL);
}

/* The paths that the patterns match. The caller frees. */
static char **expand(const struct sandbox *s, const cJSON *patterns)
{
	g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
	const cJSON *pattern;

	cJSON_ArrayForEach(pattern, patterns) {
		g_autofree char *full = file_expand(pattern->valuestring, s->workspace->root);
		glob_t found = { 0 };
		glob(full, GLOB_NOCHECK, NULL, &found);
		for (size_t i = 0; i < found.gl_pathc; i++)
			g_strv_builder_add(paths, found.gl_pathv[i]);
		globfree(&found);
	}
	return g_strv_builder_end(paths);
}

static void mount_each(struct sandbox *s, GPtrArray *args, const cJSON *patterns)
{
	g_auto(GStrv) paths = expand(s, patterns);

	for (char **path = paths; *path; path++)
		mount(s, args, *path);
}

/* The path without "..", or NULL if no sandbox may be given it. */
static char *mountable(const struct sandbox *s, const char *path)
{
	if (!path || !g_path_is_absolute(path))
		return NULL;
	g_autofree char *plain = g_canonicalize_filename(path, "/");
	return sandbox_forbids(s, plain) ? NULL : g_steal_pointer(&plain);
}

/* A folder that is shown already, such as /usr/bin, is not searched for secrets. */
static void mount_tool(struct sandbox *s, const char *path, enum hiding_reach reach)
{
	g_autofree char *plain = mountable(s, path);

	if (!plain || sandbox_shows(s, plain) || !file_exists(plain))
		return;
	mount(s, s->mounts, plain);
	hiding_add_folder(s->hiding, plain, reach);
}

/* The user has named these, so nothing in them is hidden. */
static void mount_readable(struct sandbox *s)
{
	g_auto(GStrv) paths = expand(s, json_get(s->workspace->config->tree, "sandboxRead"));

	for (char **path = paths; *path; path++) {
		g_autofree char *plain = mountable(s, *path);
		if (!plain)
			continue;
		mount(s, s->mounts, plain);
		hiding_allow(s->hiding, plain);
	}
}

static enum hiding_reach reach_beside(const char *bin)
{
	const cJSON *name;

	cJSON_ArrayForEach(name, table("toolchainMarks")) {
		g_autofree char *mark = g_build_filename(bin, "..", name->valuestring, NULL);
		if (file_exists(mark))
			return HIDE_AT_TOP;
	}
	return HIDE_BELOW;
}

static void mount_path_folder(struct sandbox *s, const char *folder)
{
	const cJSON *name;

	if (!g_str_has_suffix(folder, "/bin")) {
		mount_tool(s, folder, HIDE_BELOW);
		return;
	}
	const enum hiding_reach reach = reach_beside(folder);
	mount_tool(s, folder, reach);
	cJSON_ArrayForEach(name, table("besideBin")) {
		g_autofree char *beside = g_build_filename(folder, "..", name->valuestring, NULL);
		mount_tool(s, beside, reach);
	}
}

static void mount_toolchains(struct sandbox *s)
{
	g_auto(GStrv) toolchains = expand(s, table("toolchains"));
	g_auto(GStrv) path = text_split(text_or(g_getenv("PATH"), ""), ":");
	const cJSON *variable;

	for (char **folder = toolchains; *folder; folder++)
		mount_tool(s, *folder, HIDE_AT_TOP);
	mount_readable(s);
	cJSON_ArrayForEach(variable, table("folders"))
		mount_tool(s, g_getenv(variable->valuestring), HIDE_AT_TOP);
	for (char **folder = path; *folder; folder++)
		mount_path_folder(s, *folder);
}

static void find_caches(struct sandbox *s)
{
	g_auto(GStrv) caches = project_caches(s->workspace->root);

	for (char **path = caches; *path; path++)
		if (!is_within_any(*path, s->caches) && !holds_private(s, *path))
			add(s->caches, *path, NULL);
}

static void plan_mounts(struct sandbox *s, const struct shadow_repo *repo)
{
	const struct workspace *w = s->workspace;
	g_autofree char *states = g_path_get_dirname(w->state);
	g_autofree char *config = config_user_path("");

	g_ptr_array_add(s->private, file_real_path(g_get_home_dir()));
	g_ptr_array_add(s->private, file_real_path(states));
	g_ptr_array_add(s->private, file_real_path(config));
	add(s->private,
	    repo->top && !file_is_within(s->private->pdata[0], repo->top) ? repo->top : w->root,
	    NULL);

	mount_each(s, s->mounts, table("system"));
	mount_each(s, s->mounts, table("settings"));
	add(s->mounts, "--proc", "/proc", "--dev", "/dev", "--dir", "/tmp", "--dir", "/run", NULL);
	for (guint i = 0; i < s->private->len; i++)
		if (is_within_any(s->private->pdata[i], s->seen) &&
		    file_exists(s->private->pdata[i]))
			add(s->mounts, "--tmpfs", s->private->pdata[i], NULL);
	add(s->mounts, "--dir", g_get_home_dir(), NULL);
	mount_toolchains(s);
	mount_each(s, s->network_mounts, table("network"));
	find_caches(s);
}

static void keep_variables(GPtrArray *env, const cJSON *names)
{
	const cJSON *name;

	cJSON_ArrayForEach(name, names)
		if (g_getenv(name->valuestring))
			g_ptr_array_add(env, g_strconcat(name->valuestring, "=",
							 g_getenv(name->valuestring), NULL));
}

/* A key for a server on this machine must not go to a proxy. It takes `env`. */
static char **with_direct_loopback(char **env)
{
	const char *given =
		text_or(g_environ_getenv(env, "no_proxy"), g_environ_getenv(env, "NO_PROXY"));
	bool has_proxy = false;

	for (char **pair = env; *pair; pair++)
		if (g_regex_match_simple("^(https?|all)_proxy=.", *pair,
					 G_REGEX_CASELESS | G_REGEX_RAW, 0))
			has_proxy = true;
	if (!has_proxy || text_is(given, "*"))
		return env;
	g_autofree char *hosts =
		text_empty(given) ? g_strdup(LOOPBACK) : g_strconcat(given, ",", LOOPBACK, NULL);
	env = g_environ_setenv(env, "no_proxy", hosts, TRUE);
	return g_environ_setenv(env, "NO_PROXY", hosts, TRUE);
}

static char **environment(const struct sandbox *s, const struct sandbox_spec *request,
			  bool launched)
{
	GPtrArray *env = g_ptr_array_new();
	g_auto(GStrv) ours = launched ? g_get_environ() : NULL;

	g_ptr_array_add(env, g_strconcat("HOME=", g_get_home_dir(), NULL));
	add(env, "TERM=dumb", NULL);
	keep_variables(env, table("variables"));
	keep_variables(env, table("folders"));
	keep_variables(env,
		       network_allows_any(request->network) ? table("networkVariables") : NULL);
	keep_variables(env, json_get(s->workspace->config->tree, "sandboxEnv"));
	for (char **pair = ours; pair && *pair; pair++)
		if ((g_str_has_prefix(*pair, "SLURM_") && !g_str_has_prefix(*pair, "SLURM_JWT")) ||
		    g_str_has_prefix(*pair, "SRUN_"))
			add(env, *pair, NULL);
	g_ptr_array_add(env, NULL);

	char **all = (char **)g_ptr_array_free(env, FALSE);
	for (const char *const *pair = request->env; pair && *pair; pair++) {
		g_auto(GStrv) halves = g_strsplit(*pair, "=", 2);
		all = g_environ_setenv(all, halves[0], text_or(halves[1], ""), TRUE);
	}
	return network_allows_any(request->network) ? with_direct_loopback(all) : all;
}

/* The user's own cache is only ever the lower layer, or read-only. */
static void mount_cache(struct sandbox *s, GPtrArray *args, const struct sandbox_spec *request,
			const char *cache)
{
	const bool exists = g_file_test(cache, G_FILE_TEST_IS_DIR);
	const bool layered = exists && sandbox_has_layers(s);

	if (!request->caches || (!layered && !request->fetches)) {
		if (layered)
			add(args, "--overlay-src", cache, "--tmp-overlay", cache, NULL);
		else if (exists)
			add(args, "--ro-bind", cache, cache, NULL);
		return;
	}
	g_autofree char *upper = g_build_filename(request->caches, "upper", cache, NULL);
	g_autofree char *work = g_build_filename(request->caches, "work", cache, NULL);
	file_make_folder(upper, 0700, NULL);
	file_make_folder(work, 0700, NULL);
	if (layered)
		add(args, "--overlay-src", cache, "--overlay", upper, work, cache, NULL);
	else
		add(args, "--bind", upper, cache, NULL);
}

static void wrap(struct sandbox *s, const struct sandbox_spec *request, GPtrArray *args)
{
	const char *root = s->workspace->root;
	g_auto(GStrv) hidden = hiding_arguments(s->hiding);

	add(args, "bwrap", "--unshare-all", "--die-with-parent", "--new-session", "--cap-drop",
	    "ALL", network_allows_any(request->network) ? "--share-net" : NULL, NULL);
	add_all(args, (const char *const *)s->mounts->pdata, s->mounts->len);
	add_all(args, text_list(hidden), G_MAXSIZE);
	if (network_allows_any(request->network))
		add_all(args, (const char *const *)s->network_mounts->pdata,
			s->network_mounts->len);
	for (guint i = 0;
	     request->mount_mode != MOUNT_READ_ONLY && request->folder && i < s->caches->len; i++)
		mount_cache(s, args, request, s->caches->pdata[i]);
	add_all(args, request->mounts, G_MAXSIZE);
	if (request->folder && request->mount_mode == MOUNT_LAYERED)
		add(args, "--overlay-src", request->folder, "--tmp-overlay", root, "--chdir", root,
		    NULL);
	else if (request->folder)
		add(args, request->mount_mode == MOUNT_WRITABLE ? "--bind" : "--ro-bind",
		    request->folder, root, "--chdir", root, NULL);
	add(args, "--", NULL);
}

void sandbox_prepare(struct sandbox *sandbox, const struct sandbox_spec *request,
		     struct sandbox_command *launch)
{
	const struct config *config = sandbox->workspace->config;
	g_auto(GStrv) launcher =
		json_texts(request->launched ? json_get(config->tree, "launcher") : NULL);
	GPtrArray *args = g_ptr_array_new();

	add_all(args, text_list(launcher), G_MAXSIZE);
	if (*launcher)
		add(args, "/bin/sh", "-c", PROCESS_MARK, "sh", NULL);
	if (config->sandbox)
		wrap(sandbox, request, args);
	add_all(args, request->argv, G_MAXSIZE);
	g_ptr_array_add(args, NULL);
	*launch = (struct sandbox_command){ (char **)g_ptr_array_free(args, FALSE),
					    environment(sandbox, request, *launcher != NULL),
					    config->sandbox ? "/" : request->folder,
					    *launcher != NULL };
}

void sandbox_command_clear(struct sandbox_command *launch)
{
	g_strfreev(launch->argv);
	g_strfreev(launch->env);
	*launch = (struct sandbox_command){ 0 };
}

static bool try_out(struct sandbox *s, const char *const *mounts, GError **err)
{
	g_auto(SandboxCommand) launch = { 0 };
	g_autoptr(GString) said = g_string_new(NULL);
	struct exit exit;

	sandbox_prepare(s,
			&(struct sandbox_spec){ (const char *[]){ "/bin/sh", "-c", ":", NULL },
						.mounts = mounts },
			&launch);
	const struct command command = { text_list(launch.argv), launch.dir, text_list(launch.env),
					 .errors = said };
	return process_run(&command, &exit, err) &&
	       (!exit.status || fail(err, ERR_FAILED, "%s", g_strstrip(said->str)));
}

/* Not every file system can be a layer, and fewer still the upper one, which caches need. */
static bool try_layers(struct sandbox *s)
{
	g_autofree char *trial = workspace_path(s->workspace, "trial-XXXXXX");

	if (!file_make_folder(s->workspace->state, 0700, NULL) || !g_mkdtemp(trial))
		return false;
	g_autofree char *lower = g_build_filename(trial, "lower", NULL);
	g_autofree char *upper = g_build_filename(trial, "upper", NULL);
	g_autofree char *work = g_build_filename(trial, "work", NULL);
	const char *const passing[] = { "--overlay-src", lower, "--tmp-overlay", "/run", NULL };
	const char *const lasting[] = { "--overlay-src", lower, "--overlay", upper, work,
					"/run",		 NULL };
	const bool works = file_make_folder(lower, 0700, NULL) &&
			   file_make_folder(upper, 0700, NULL) &&
			   file_make_folder(work, 0700, NULL) &&
			   try_out(s, s->caches->len ? lasting : passing, NULL);
	file_remove_tree(trial);
	return works;
}

bool sandbox_has_layers(struct sandbox *sandbox)
{
	pthread_mutex_lock(&sandbox->lock);
	if (sandbox->layers < 0)
		sandbox->layers = sandbox->workspace->config->sandbox && try_layers(sandbox);
	const bool works = sandbox->layers;
	pthread_mutex_unlock(&sandbox->lock);
	return works;
}

struct sandbox *sandbox_new(const struct shadow_repo *repo, GError **err)
{
	struct sandbox *s = g_new(struct sandbox, 1);
	g_autoptr(GError) error = NULL;

	*s = (struct sandbox){ .workspace = repo->workspace, .hiding = hiding_new(), .layers = -1 };
	GPtrArray **const lists[] = { &s->private, &s->seen, &s->mounts, &s->network_mounts,
				      &s->caches };
	for (size_t i = 0; i < COUNT(lists); i++)
		*lists[i] = g_ptr_array_new_with_free_func(g_free);
	pthread_mutex_init(&s->lock, NULL);
	plan_mounts(s, repo);
	if (!s->workspace->config->sandbox || try_out(s, NULL, &error))
		return s;
	sandbox_free(s);
	return fail_null(
		err, ERR_WAITING,
		"the sandbox cannot start (%s). Install bubblewrap and allow unprivileged user "
		"namespaces; dshboard-safety(7) has the steps",
		error->message);
}

void sandbox_free(struct sandbox *s)
{
	if (!s)
		return;
	GPtrArray *const lists[] = { s->private, s->seen, s->mounts, s->network_mounts, s->caches };
	for (size_t i = 0; i < COUNT(lists); i++)
		g_ptr_array_unref(lists[i]);
	hiding_free(s->hiding);
	pthread_mutex_destroy(&s->lock);
	g_free(s);
}
