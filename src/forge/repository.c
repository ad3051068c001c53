#include "forge/repository.h"

#include "base/file.h"
#include "base/text.h"
#include "config/parse.h"
#include "forge/provider.h"

#include <arpa/inet.h>

void forge_repository_free(struct forge_repository *repository)
{
	if (!repository)
		return;
	g_free(repository->api);
	g_free(repository->host);
	g_free(repository->repo);
	g_free(repository->token_env);
	g_free(repository->label_prefix);
	g_free(repository);
}

static GUri *parse_url(const char *url)
{
	GUri *uri = g_uri_parse(url, G_URI_FLAGS_SCHEME_NORMALIZE | G_URI_FLAGS_ENCODED, NULL);

	if (uri && text_empty(g_uri_get_host(uri)))
		g_clear_pointer(&uri, g_uri_unref);
	return uri;
}

static bool is_web(GUri *uri)
{
	return uri &&
	       (text_is(g_uri_get_scheme(uri), "https") || text_is(g_uri_get_scheme(uri), "http"));
}

static char *host_of(GUri *uri)
{
	g_autofree char *name = g_ascii_strdown(g_uri_get_host(uri), -1);
	const int port = g_uri_get_port(uri);
	const int usual = text_is(g_uri_get_scheme(uri), "https") ? 443 : 80;

	if (port < 0 || port == usual)
		return g_steal_pointer(&name);
	return g_strdup_printf("%s:%d", name, port);
}

static bool is_loopback(const char *host)
{
	struct in_addr address;

	return text_is(host, "localhost") || text_is(host, "::1") ||
	       (inet_pton(AF_INET, host, &address) == 1 &&
		ntohl(address.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET);
}

static bool set_api(struct forge_repository *repository, const char *url, GError **err)
{
	g_autoptr(GUri) uri = parse_url(url);

	if (!is_web(uri) || g_uri_get_userinfo(uri) || strpbrk(url, "?#"))
		return fail(err, ERR_USAGE,
			    "sync.baseUrl must be a plain http or https address, such as %s",
			    repository->provider->public_api);
	g_autoptr(GString) api = g_string_new(url);
	while (g_str_has_suffix(api->str, "/"))
		g_string_truncate(api, api->len - 1);
	if (repository->provider->required_path &&
	    !g_str_has_suffix(api->str, repository->provider->required_path))
		g_string_append(api, repository->provider->required_path);
	repository->api = text_steal(&api);
	repository->host = host_of(uri);
	repository->loopback = is_loopback(g_uri_get_host(uri));
	return true;
}

static const struct provider *find_provider(const char *name)
{
	if (text_is(name, github_provider.name))
		return &github_provider;
	if (text_is(name, gitlab_provider.name))
		return &gitlab_provider;
	return NULL;
}

static struct forge_repository *forge_repository_new(const cJSON *settings, GError **err)
{
	g_autoptr(ForgeRepository) repository = g_new0(struct forge_repository, 1);
	const char *name = json_string(settings, "provider");
	const struct provider *provider = find_provider(name);

	if (!provider)
		return fail_null(err, ERR_USAGE, "unknown provider '%s'; use github or gitlab",
				 name);
	repository->provider = provider;
	repository->repo = g_strdup(json_string(settings, "repo"));
	repository->token_env =
		g_strdup(text_or(json_string(settings, "tokenEnv"), provider->token_env));
	repository->label_prefix = g_strdup(json_string(settings, "labelPrefix"));
	if (!g_regex_match_simple(provider->repo_pattern, repository->repo, 0, 0) ||
	    g_regex_match_simple("(^|/)\\.\\.?(/|$)", repository->repo, 0, 0))
		return fail_null(err, ERR_USAGE, "'%s' is no %s repository; write it as owner/repo",
				 repository->repo, provider->title);
	if (!provider->label_fits(repository->label_prefix))
		return fail_null(err, ERR_USAGE, "sync.labelPrefix cannot start a label: %s",
				 provider->label_rule);
	if (!set_api(repository, text_or(json_string(settings, "baseUrl"), provider->public_api),
		     err))
		return NULL;
	return g_steal_pointer(&repository);
}

static char *read_origin(const char *root)
{
	g_autoptr(GString) out = g_string_new(NULL);
	g_autoptr(GString) errors = g_string_new(NULL);
	const struct command git = {
		.argv = (const char *[]){ "git", "remote", "get-url", "origin", NULL },
		.dir = root,
		.out = out,
		.errors = errors,
	};
	struct exit exit;

	if (!process_run(&git, &exit, NULL) || exit.status != 0)
		return NULL;
	return g_strstrip(text_steal(&out));
}

/* Parses a git remote's address, which may be a URL or user@host:path. */
static GUri *parse_origin(const char *given)
{
	g_autofree char *url = g_strdup(given);
	char *colon = strchr(url, ':');

	if (!colon || strstr(url, "://"))
		return parse_url(url);
	*colon = '/';
	g_autofree char *ssh = g_strconcat("ssh://", url, NULL);
	return parse_url(ssh);
}

static char *repo_of(GUri *origin)
{
	g_auto(GStrv) parts = text_split(g_uri_get_path(origin), "/");
	char *path = g_strjoinv("/", parts);

	if (g_str_has_suffix(path, ".git"))
		path[strlen(path) - strlen(".git")] = '\0';
	return path;
}

static char *api_of(GUri *origin, const char *provider)
{
	g_autofree char *host = NULL;

	/* The port of an SSH address is not the API's. */
	if (is_web(origin))
		host = host_of(origin);
	else
		host = g_ascii_strdown(g_uri_get_host(origin), -1);
	if (text_is(provider, gitlab_provider.name))
		return g_strdup_printf("https://%s/api/v4", host);
	if (text_is(host, "github.com") || g_str_has_suffix(host, ".ghe.com"))
		return g_strconcat("https://api.", host, NULL);
	return g_strdup_printf("https://%s/api/v3", host);
}

bool forge_repository_guess(cJSON *settings, const char *remote)
{
	g_autoptr(GUri) origin = parse_origin(remote);

	if (!origin)
		return false;
	const bool gitlab = strstr(g_uri_get_host(origin), gitlab_provider.name) != NULL;
	g_autofree char *repo = repo_of(origin);

	if (!json_has(settings, "provider"))
		json_set_string(settings, "provider",
				gitlab ? gitlab_provider.name : github_provider.name);
	g_autofree char *api = api_of(origin, json_string(settings, "provider"));
	json_set_string(settings, "repo", repo);
	if (!json_has(settings, "baseUrl"))
		json_set_string(settings, "baseUrl", api);
	return true;
}

/* The repository that enabling sync would choose. */
static struct forge_repository *propose(const struct workspace *w, const cJSON *choices,
					GError **err)
{
	g_autoptr(cJSON) known = cJSON_CreateObject();
	g_autoptr(cJSON) settings = cJSON_Duplicate(json_get(w->config->tree, "sync"), true);

	/* The trust file covers all guarded keys at once, so it cannot take ours without the
	 * others. */
	if (!w->config->trusted)
		return fail_null(
			err, ERR_FAILED,
			"sync is off, and this workspace has settings that await trust; look at "
			".dsh/config.yaml and run 'dshboard trust' first");
	json_merge(known, json_get(w->config->given, "sync"));
	json_merge(known, choices);
	if (!json_has(known, "repo")) {
		g_autofree char *origin = read_origin(w->root);
		if (!origin || !forge_repository_guess(known, origin))
			return fail_null(err, ERR_FAILED,
					 "sync is off, and no git remote 'origin' names a "
					 "repository; run 'dshboard sync enable OWNER/REPO'");
	}
	json_merge(settings, known);
	return forge_repository_new(settings, err);
}

static bool is_on(const struct config *config)
{
	const cJSON *settings = json_get(config->tree, "sync");

	return json_bool(settings, "enabled", false) && json_has(settings, "repo");
}

#define ENABLE_ADVICE "; add --enable or run 'dshboard sync enable'"

char *forge_offer_without_advice(const char *message)
{
	const char *advice = strstr(message, ENABLE_ADVICE);

	if (!advice)
		return g_strdup(message);
	return g_strndup(message, (gsize)(advice - message));
}

struct forge_repository *forge_repository_open(const struct workspace *workspace, GError **err)
{
	g_autoptr(Workspace) w = workspace_open(workspace->root, workspace->extra_config, err);

	if (!w)
		return NULL;
	if (is_on(w->config))
		return forge_repository_new(json_get(w->config->tree, "sync"), err);
	g_autoptr(ForgeRepository) offer = propose(w, NULL, err);
	if (!offer)
		return NULL;
	return fail_null(err, ERR_WAITING,
			 "sync is off. It would sync this workspace with %s on %s, sending $%s to "
			 "%s" ENABLE_ADVICE,
			 offer->repo, offer->provider->title, offer->token_env, offer->api);
}

/* The file's text, if the file exists, with `line` as a last line. The caller frees. */
static char *read_with_line(const char *path, const char *line, GError **err)
{
	if (!file_exists(path))
		return g_strdup(line);
	g_autoptr(GBytes) bytes = file_read(path, SETTINGS_MAX_SIZE, err);
	if (!bytes)
		return NULL;
	const char *text = span_of_bytes(bytes).start;
	if (!*text || g_str_has_suffix(text, "\n"))
		return g_strconcat(text, line, NULL);
	return g_strconcat(text, "\n", line, NULL);
}

static bool append_line(const struct workspace *w, const char *line, GError **err)
{
	g_autofree char *folder = g_build_filename(w->root, ".dsh", NULL);
	g_autofree char *path = g_build_filename(folder, "config.yaml", NULL);
	g_autofree char *real = file_real_path(path);
	g_autofree char *home = file_real_path(g_get_home_dir());
	g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);

	if (text_is(w->root, home) || !text_is(real, path))
		return fail(
			err, ERR_FAILED,
			"%s is not this workspace's own file; put this in a config by hand:\n%s",
			path, line);
	g_autofree char *text = read_with_line(path, line, err);
	if (!text)
		return false;
	g_autoptr(cJSON) checked = settings_parse(span_of(text), path, warnings, NULL);
	if (!json_has(checked, "sync"))
		return fail(err, ERR_CONFLICT,
			    "cannot add to %s by itself; merge this in by hand, then run 'dshboard "
			    "trust':\n%s",
			    path, line);
	g_autofree char *temp = g_strdup_printf("%s.%08x", path, g_random_int());
	const struct span content = span_of(text);
	if (!file_make_folder(folder, 0777, err))
		return false;
	return file_replace(&(struct replacement){ path, temp, &content, 1, 0, FILE_DURABLE }, err);
}

static bool save_and_trust(const struct workspace *w, const struct forge_repository *repository,
			   GError **err)
{
	g_autoptr(cJSON) settings = json_object("provider", repository->provider->name, "repo",
						repository->repo, "baseUrl", repository->api, NULL);

	json_set_bool(settings, "enabled", true);
	g_autofree char *json = json_print(settings);
	g_autofree char *line = g_strdup_printf("sync: %s\n", json);
	g_autofree char *agreed = g_strconcat(w->config->guarded->str, line, NULL);
	if (!append_line(w, line, err))
		return false;
	g_autoptr(Workspace) changed = workspace_open(w->root, w->extra_config, err);
	if (!changed)
		return false;
	if (!text_is(changed->config->guarded->str, agreed))
		return fail(err, ERR_CONFLICT,
			    ".dsh/config.yaml has other changes too; run 'dshboard trust'");
	return workspace_trust(changed, err);
}

struct forge_repository *forge_repository_enable(const struct workspace *workspace,
						 const cJSON *choices, GError **err)
{
	g_autoptr(Workspace) w = workspace_open(workspace->root, workspace->extra_config, err);

	if (!w)
		return NULL;
	if (!is_on(w->config) || (choices && choices->child)) {
		g_autoptr(ForgeRepository) repository = propose(w, choices, err);
		if (!repository || !save_and_trust(w, repository, err))
			return NULL;
	}
	return forge_repository_open(w, err);
}

bool forge_repository_owns_url(const struct forge_repository *repository, const char *url)
{
	g_autoptr(GUri) api = parse_url(repository->api);
	g_autoptr(GUri) uri = parse_url(url);
	if (!uri)
		return false;
	g_autofree char *host = host_of(uri);
	return text_is(host, repository->host) && !g_uri_get_userinfo(uri) &&
	       text_is(g_uri_get_scheme(uri), g_uri_get_scheme(api));
}

/* The path under which a self-hosted service is installed, as a pattern. The caller frees. */
static char *root_path_pattern(const struct forge_repository *repository)
{
	g_autoptr(GUri) api = parse_url(repository->api);
	const char *path = g_uri_get_path(api);
	const char *end = g_strrstr(path, "/api/");

	if (!end)
		return g_strdup("");
	return g_regex_escape_string(path, (int)(end - path));
}

static char *number_in_url(const struct forge_repository *repository, GUri *uri)
{
	g_autofree char *host = host_of(uri);
	g_autofree char *api_host = g_strconcat("api.", host, NULL);
	g_autofree char *prefix = root_path_pattern(repository);
	g_autofree char *repo = g_regex_escape_string(repository->repo, -1);
	g_autofree char *pattern =
		g_strdup_printf("^%s/%s/(?:-/)?(?:issues|work_items)/([0-9]+)/?$", prefix, repo);
	g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_CASELESS, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;

	if (!text_is(host, repository->host) && !text_is(api_host, repository->host))
		return NULL;
	if (!g_regex_match(regex, g_uri_get_path(uri), 0, &match))
		return NULL;
	return g_match_info_fetch(match, 1);
}

gint64 forge_repository_issue_number(const struct forge_repository *repository, const char *text,
				     GError **err)
{
	g_autoptr(GUri) uri = parse_url(text);
	g_autofree char *digits = NULL;
	gint64 number = 0;

	if (uri)
		digits = number_in_url(repository, uri);
	else if (*text == '#')
		digits = g_strdup(text + 1);
	else
		digits = g_strdup(text);
	if (!digits || !g_ascii_string_to_signed(digits, 10, 1, G_MAXINT32, &number, NULL))
		error_set(err, ERR_USAGE, "'%s' is not the number or address of an issue in %s",
			  text, repository->repo);
	return number;
}
