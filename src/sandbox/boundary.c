#include "sandbox/boundary.h"

#include "base/embedded.h"
#include "base/file.h"
#include "base/text.h"
#include "config/secrets.h"
#include "git/history.h"
#include "sandbox/registries.h"
#include "sandbox/toolchain.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>

#define AROUND_PATHS " \t\"'`:,;()[]{}<>="
#define MOST_PROJECT_PATHS 20 /* each costs a run of git */
#define TCP_LISTEN 0x0a

struct diagnosis {
	struct sandbox *sandbox;
	const struct failed_command *failed;
	const char *root;
	int project_paths; /* how many git was asked about */
};

static const cJSON *table(const char *name)
{
	return json_get(embedded_yaml("boundaries.yaml"), name);
}

/* Returns the lines of the output that hold one of a list's phrases. The caller frees. */
static char **complaints(const struct diagnosis *diagnosis, const char *list)
{
	g_auto(GStrv) lines = text_split(diagnosis->failed->output, "\n");
	g_autoptr(GStrvBuilder) found = g_strv_builder_new();
	const cJSON *phrase;

	for (char **line = lines; *line; line++) {
		cJSON_ArrayForEach(phrase, table(list)) {
			if (text_find_ascii(*line, strlen(*line), phrase->valuestring)) {
				g_strv_builder_add(found, *line);
				break;
			}
		}
	}
	return g_strv_builder_end(found);
}

/* Files */

static char *with_tilde(const char *path)
{
	const char *home = g_get_home_dir();

	if (!file_is_within(path, home))
		return g_strdup(path);
	return g_strconcat("~", path + strlen(home), NULL);
}

static const char *secret_remark(const char *path)
{
	g_autofree char *real = file_real_path(path);

	return secret_file(AT_FDCWD, real) ? " as a secret" : "";
}

/* The sandbox has its own /proc and /dev, and no setting shows the host's. */
static bool is_withheld(const struct diagnosis *diagnosis, const char *path)
{
	if (file_is_within(path, "/proc") || file_is_within(path, "/dev"))
		return false;
	if (!g_file_test(path, G_FILE_TEST_EXISTS) || sandbox_forbids(diagnosis->sandbox, path))
		return false;
	return !sandbox_shows(diagnosis->sandbox, path, diagnosis->failed->network);
}

/* Returns the path itself or the target of its links, whichever the command lacked, or NULL. */
static char *withheld_part(const struct diagnosis *diagnosis, const char *path)
{
	g_autofree char *real = file_real_path(path);
	const char *holder = visible_holder(sandbox_visible(diagnosis->sandbox), path);

	if (!file_is_within(path, diagnosis->root) && is_withheld(diagnosis, path))
		return g_strdup(path);
	if (holder) {
		g_autofree char *real_holder = file_real_path(holder);
		if (file_is_within(real, real_holder))
			return NULL;
	}
	if (!is_withheld(diagnosis, real))
		return NULL;
	return g_steal_pointer(&real);
}

static char *explain_host_path(const struct diagnosis *diagnosis, const char *path)
{
	g_autofree char *withheld = withheld_part(diagnosis, path);

	if (!withheld)
		return NULL;

	g_autofree char *name = with_tilde(withheld);
	return g_strdup_printf("the sandbox hides %s%s; add it to sandboxRead to open it", name,
			       secret_remark(withheld));
}

/* A pattern may match the path or a folder above it; one with no slash does so at any depth. */
static bool covers(const char *given, const char *relative)
{
	g_autofree char *absolute = g_canonicalize_filename(given, "/");
	const char *pattern = absolute + 1;
	const char *rest = relative;

	while (fnmatch(pattern, rest, FNM_PATHNAME | FNM_LEADING_DIR) != 0) {
		rest = strchr(rest, '/');
		if (!rest || strchr(pattern, '/'))
			return false;
		rest++;
	}
	return true;
}

static bool was_given(const struct diagnosis *diagnosis, const char *relative)
{
	for (char *const *item = diagnosis->failed->copy_ignored; item && *item; item++)
		if (covers(*item, relative))
			return true;
	return false;
}

/* Where git cannot tell, the answer is yes, so that no boundary is named without evidence. */
static bool is_in_snapshot(const struct shadow_repo *repo, const char *relative)
{
	g_autofree char *index = g_build_filename(repo->dir, SHADOW_INDEX, NULL);
	struct git git = shadow_git(repo);

	git.index = index;
	g_autoptr(GString) listed = git_run(&git, NULL, "ls-files", "-z", "--", relative, NULL);
	return !listed || listed->len > 0;
}

static bool is_ignored(const struct shadow_repo *repo, const char *relative)
{
	g_autofree char *path = g_strconcat("./", relative, NULL);
	const struct git git = { repo->workspace->root };

	return repo->top && git_ok(git_run(&git, NULL, "check-ignore", "-q", path, NULL));
}

static char *explain_project_path(struct diagnosis *diagnosis, const char *path)
{
	const struct shadow_repo *repo = sandbox_repo(diagnosis->sandbox);

	if (text_is(path, diagnosis->root) || !file_exists(path))
		return NULL;

	const char *relative = path + strlen(diagnosis->root) + 1;
	if (was_given(diagnosis, relative))
		return explain_host_path(diagnosis, path);
	if (++diagnosis->project_paths > MOST_PROJECT_PATHS)
		return NULL;

	const char *remark = secret_remark(path);
	if (file_is_within(relative, ".dsh") || file_is_within(relative, ".git"))
		return NULL;
	if (is_in_snapshot(repo, relative))
		return explain_host_path(diagnosis, path);
	if (text_empty(remark) && !is_ignored(repo, relative))
		return NULL;

	/* A list in the configuration takes the place of the whole proposal. */
	const bool has_list = json_has(repo->workspace->config->tree, "copyIgnored");
	return g_strdup_printf("copies leave out %s%s; add it to copyIgnored%s", relative,
			       text_or(remark, ", which git ignores"),
			       has_list ? "" : ", with the other ignored paths that they need");
}

/* A word may be a path, from the top of the project if it is relative, or a program on PATH. */
static char *explain_word(struct diagnosis *diagnosis, const char *word)
{
	g_autofree char *path = file_expand(word, diagnosis->root);
	char *explanation = NULL;

	if (file_is_within(path, diagnosis->root))
		explanation = explain_project_path(diagnosis, path);
	else
		explanation = explain_host_path(diagnosis, path);
	if (explanation || strchr(word, '/'))
		return explanation;

	g_autofree char *program = program_find(word);
	if (!program)
		return NULL;
	if (file_is_within(program, diagnosis->root))
		return explain_project_path(diagnosis, program);
	return explain_host_path(diagnosis, program);
}

/* A plain word, such as "build", is a name only in quotes or before a colon. */
static bool stands_as_name(const char *line, const char *word, size_t len)
{
	if (memchr(word, '/', len) || memchr(word, '.', len) || word[len] == ':')
		return true;
	return word > line && strchr("'\"`", word[-1]);
}

static char *explain_line(struct diagnosis *diagnosis, const char *line)
{
	const char *word = line + strspn(line, AROUND_PATHS);

	while (*word) {
		const size_t len = strcspn(word, AROUND_PATHS);
		g_autofree char *name = g_strndup(word, len);
		/* The full stop is that of a sentence. */
		if (len > 2 && name[len - 1] == '.')
			name[len - 1] = '\0';
		if (stands_as_name(line, word, strlen(name))) {
			char *explanation = explain_word(diagnosis, name);
			if (explanation)
				return explanation;
		}
		word += len + strspn(word + len, AROUND_PATHS);
	}
	return NULL;
}

static char *explain_file(struct diagnosis *diagnosis)
{
	g_auto(GStrv) lines = complaints(diagnosis, "files");

	for (char **line = lines; *line; line++) {
		char *explanation = explain_line(diagnosis, *line);
		if (explanation)
			return explanation;
	}
	return NULL;
}

static char *explain_history(const struct diagnosis *diagnosis)
{
	g_auto(GStrv) lines = complaints(diagnosis, "gitObjects");
	g_autofree char *said = g_strjoinv("\n", lines);

	if (!*lines)
		return NULL;

	g_autofree char *path =
		history_find_withheld(sandbox_repo(diagnosis->sandbox)->workspace, said);
	if (!path)
		return NULL;
	return g_strdup_printf("a copy's history withholds an old version of %s as a secret, so "
			       "git cannot check, pack or send all of it; clone with '--depth 1', "
			       "or skip that step",
			       path);
}

/* Variables */

static bool matches(const char *text, const char *before, const char *word, const char *after)
{
	g_autofree char *escaped = g_regex_escape_string(word, -1);
	g_autofree char *pattern = g_strconcat(before, escaped, after, NULL);

	return g_regex_match_simple(pattern, text, G_REGEX_RAW, 0);
}

static bool is_withheld_variable(const struct diagnosis *diagnosis, const char *name)
{
	const cJSON *own;

	cJSON_ArrayForEach(own, table("shellVariables"))
		if (text_is(name, own->valuestring))
			return false;
	return !sandbox_passes(diagnosis->sandbox, name, diagnosis->failed->network);
}

/* A variable with a default, as in ${NAME:-x}, or one that the script sets, is not missed. */
static bool script_needs(const char *script, const char *name)
{
	if (!strstr(script, name) || matches(script, "\\b", name, "="))
		return false;
	return matches(script, "\\$\\{?", name, "\\b(?!:?[-=+])");
}

static bool any_names(char *const *lines, const char *name)
{
	for (char *const *line = lines; *line; line++)
		if (strstr(*line, name) && matches(*line, "\\b", name, "\\b"))
			return true;
	return false;
}

enum variable_evidence {
	NAMED_IN_OUTPUT,
	USED_BY_SCRIPT,
};

static char *explain_variable(const struct diagnosis *diagnosis, enum variable_evidence evidence)
{
	g_auto(GStrv) lines = complaints(diagnosis, "variables");
	g_auto(GStrv) names = g_listenv();

	for (char **name = names; *name; name++) {
		const bool missed = evidence == NAMED_IN_OUTPUT
					    ? any_names(lines, *name)
					    : script_needs(diagnosis->failed->script, *name);
		if (missed && is_withheld_variable(diagnosis, *name))
			return g_strdup_printf(
				"the sandbox withholds $%s; add it to sandboxEnv to pass it on",
				*name);
	}
	return NULL;
}

/* The network */

/* Adds the ports on which a program listens, from one of the kernel's tables. */
static void add_listening_ports(GPtrArray *ports, const char *kernel_table)
{
	g_autofree char *text = NULL;
	unsigned port, state;

	if (!g_file_get_contents(kernel_table, &text, NULL, NULL))
		return;

	g_auto(GStrv) lines = text_split(text, "\n");
	for (char **line = lines; *line; line++)
		if (sscanf(*line, "%*u: %*[0-9A-F]:%x %*s %x", &port, &state) == 2 &&
		    state == TCP_LISTEN)
			g_ptr_array_add(ports, g_strdup_printf("%u", port));
}

static bool names_port(const char *text, const char *port)
{
	const char *after_host = "(?i)((localhost|\\d\\.\\d+|::1\\]?)[:/]|\\bport[ =:]*)";

	return strstr(text, port) && matches(text, after_host, port, "\\b");
}

static char *explain_port(const struct diagnosis *diagnosis)
{
	g_auto(GStrv) lines = complaints(diagnosis, "ports");
	g_autofree char *said = g_strjoinv("\n", lines);
	g_autoptr(GPtrArray) ports = g_ptr_array_new_with_free_func(g_free);
	g_auto(GStrv) services = network_items(diagnosis->failed->network.services);

	if (!*lines)
		return NULL;
	add_listening_ports(ports, "/proc/net/tcp");
	add_listening_ports(ports, "/proc/net/tcp6");
	for (guint i = 0; i < ports->len; i++) {
		const char *port = ports->pdata[i];
		if (g_strv_contains(text_list(services), port))
			continue;
		if (names_port(said, port) || names_port(diagnosis->failed->script, port))
			return g_strdup_printf(
				"the sandbox cannot reach this machine's port %s; "
				"'services: [%s]' on the task or in the config opens it",
				port, port);
	}
	return NULL;
}

static char *explain_login(const struct diagnosis *diagnosis)
{
	g_auto(GStrv) lines = complaints(diagnosis, "logins");

	for (char **line = lines; *line; line++) {
		const char *address = strstr(*line, "://");
		if (!address)
			continue;

		address += strlen("://");
		g_autofree char *host = g_strndup(address, strcspn(address, "/ \t\"'`)"));
		if (text_empty(host))
			continue;

		g_autofree char *path =
			registries_file_with_login(sandbox_visible(diagnosis->sandbox), host);
		if (!path)
			continue;

		g_autofree char *name = with_tilde(path);
		return g_strdup_printf("the sandbox hides the login in %s; add that file to "
				       "sandboxRead to open it",
				       name);
	}
	return NULL;
}

static char *explain_network(const struct diagnosis *diagnosis)
{
	const struct network_policy network = diagnosis->failed->network;
	char *login = network_allows_downloads(network) ? explain_login(diagnosis) : NULL;

	if (login || network.access == NETWORK_HOST)
		return login;

	g_auto(GStrv) lines = complaints(diagnosis, "network");
	if (*lines && network.hosts)
		return g_strdup("the sandbox reaches its hosts only through $https_proxy; for a "
				"program that takes no proxy, the task needs 'network: true'");
	if (*lines)
		return g_strdup("the sandbox has no network; 'network: [HOST]' or "
				"'network: [registries]' on the task opens it");
	return explain_port(diagnosis);
}

/* System calls */

static char *explain_system_call(const struct diagnosis *diagnosis)
{
	g_auto(GStrv) lines = complaints(diagnosis, "systemCalls");
	g_autofree char *said = g_strjoinv("\n", lines);
	const cJSON *call;

	cJSON_ArrayForEach(call, table("filteredCalls"))
		if (text_find_ascii(said, strlen(said), call->valuestring))
			return g_strdup_printf(
				"the sandbox refuses the system calls for %s; skip "
				"what needs them, since only 'sandbox: off' allows them",
				call->valuestring);
	return NULL;
}

/* What the command itself says comes before what its script only suggests. */
static char *explain(struct diagnosis *diagnosis)
{
	char *explanation = explain_history(diagnosis);

	if (!explanation)
		explanation = explain_file(diagnosis);
	if (!explanation)
		explanation = explain_variable(diagnosis, NAMED_IN_OUTPUT);
	if (!explanation)
		explanation = explain_network(diagnosis);
	if (!explanation)
		explanation = explain_system_call(diagnosis);
	if (!explanation && text_empty(diagnosis->failed->output))
		explanation = explain_variable(diagnosis, USED_BY_SCRIPT);
	return explanation;
}

char *boundary_explain(struct sandbox *sandbox, const struct failed_command *failed)
{
	const struct workspace *workspace = sandbox_repo(sandbox)->workspace;
	struct diagnosis diagnosis = { sandbox, failed, workspace->root };

	if (!workspace->config->sandbox)
		return NULL;

	g_autofree char *explanation = explain(&diagnosis);
	if (!explanation)
		return NULL;
	return text_clean(explanation, TEXT_LINE);
}
