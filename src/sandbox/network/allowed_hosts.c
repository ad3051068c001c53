#include "sandbox/network/allowed_hosts.h"

#include "base/file.h"
#include "base/net/host_entry.h"
#include "base/text.h"

#include <unistd.h>

#define LARGEST_LIST (1 << 20)
#define FOR_TASKS "tasks"
#define FOR_NOBODY "nobody"

/* A line is a host. In the first two lists, a space and whom "always" is for follow it. */
#define ALWAYS "always"
#define REFUSED ".refused"
#define ALLOWED_ONCE ".allowed"
#define REGISTRIES "registries"

static char **read_list(const char *folder, const char *name, const char *ending)
{
	g_autofree char *path = g_strconcat(folder, "/", name, ending, NULL);
	g_autofree char *text = file_read_text(path, LARGEST_LIST, NULL);

	return text_split(text_or(text, ""), "\n");
}

static bool is_about(const char *line, const char *host)
{
	return g_str_has_prefix(line, host) && strchr(" ", line[strlen(host)]);
}

static const char *line_about(char *const *lines, const char *host)
{
	for (; *lines; lines++)
		if (is_about(*lines, host))
			return *lines;
	return NULL;
}

static int lock_lists(const char *folder, GError **err)
{
	if (!file_make_folder(folder, 0700, err))
		return -1;
	return file_lock(folder, err);
}

/* The file is replaced, so that a machine that has cached it sees the change when it opens it. */
static bool save_list(const char *folder, const char *name, const char *ending, const char *text,
		      GError **err)
{
	g_autofree char *path = g_strconcat(folder, "/", name, ending, NULL);

	return file_save(path, span_of(text), FILE_CACHED, err);
}

static bool add_line(const char *folder, const char *name, const char *ending, const char *line,
		     GError **err)
{
	autofd int lock = lock_lists(folder, err);

	if (lock < 0)
		return false;

	g_auto(GStrv) lines = read_list(folder, name, ending);
	if (g_strv_contains(text_list(lines), line))
		return true;

	g_autofree char *before = g_strjoinv("\n", lines);
	g_autofree char *text = g_strconcat(before, *before ? "\n" : "", line, "\n", NULL);
	return save_list(folder, name, ending, text, err);
}

static bool remove_lines_about(const char *folder, const char *name, const char *ending,
			       const char *host, GError **err)
{
	autofd int lock = lock_lists(folder, err);

	if (lock < 0)
		return false;

	g_auto(GStrv) lines = read_list(folder, name, ending);
	g_autoptr(GString) kept = g_string_new(NULL);
	if (!line_about(lines, host))
		return true;
	for (char **line = lines; *line; line++)
		if (!is_about(*line, host))
			g_string_append_printf(kept, "%s\n", *line);
	return save_list(folder, name, ending, kept->str, err);
}

static char *for_agent(const char *agent)
{
	g_autofree char *name = text_clean(text_or(agent, ""), TEXT_LINE);

	return g_strchomp(g_strconcat("agent ", name, NULL));
}

char **allowed_hosts_always(char *const *lasting, struct network_policy policy)
{
	g_autoptr(GStrvBuilder) hosts = g_strv_builder_new();
	g_autofree char *agent = for_agent(policy.agent);

	for (char *const *line = lasting; *line; line++) {
		g_auto(GStrv) parts = g_strsplit(*line, " ", 2);
		if ((policy.task_lists_hosts && text_is(parts[1], FOR_TASKS)) ||
		    (policy.agent && text_is(parts[1], agent)))
			g_strv_builder_add(hosts, parts[0]);
	}
	return g_strv_builder_end(hosts);
}

char **allowed_hosts_of(const char *folder, struct network_policy policy)
{
	g_autoptr(GStrvBuilder) hosts = g_strv_builder_new();
	g_auto(GStrv) lasting = allowed_hosts_lasting(folder);
	g_auto(GStrv) always = allowed_hosts_always(lasting, policy);

	g_strv_builder_addv(hosts, (const char **)always);
	if (policy.job) {
		g_auto(GStrv) once = read_list(folder, policy.job, ALLOWED_ONCE);
		g_strv_builder_addv(hosts, (const char **)once);
	}
	return g_strv_builder_end(hosts);
}

void allowed_hosts_note_refusal(const char *folder, struct network_policy policy, const char *host)
{
	if (!policy.job)
		return;

	g_auto(GStrv) refused = read_list(folder, policy.job, REFUSED);
	if (g_strv_length(refused) >= MOST_REFUSED_HOSTS || line_about(refused, host))
		return;

	g_autofree char *agent = for_agent(policy.agent);
	g_autofree char *line =
		g_strconcat(host, " ", policy.task_lists_hosts ? FOR_TASKS : agent, NULL);
	add_line(folder, policy.job, REFUSED, line, NULL);
}

char **allowed_hosts_registries(const char *folder)
{
	return read_list(folder, REGISTRIES, "");
}

void allowed_hosts_note_registries(const char *folder, const char *hosts)
{
	g_autofree char *lines = g_strdelimit(g_strdup(hosts), " ", '\n');

	if (file_make_folder(folder, 0700, NULL))
		save_list(folder, REGISTRIES, "", lines, NULL);
}

char **allowed_hosts_refused_jobs(const char *folder)
{
	g_autoptr(GStrvBuilder) jobs = g_strv_builder_new();
	g_auto(GStrv) names = file_list(folder);

	for (char **name = names; *name; name++) {
		if (!g_str_has_suffix(*name, REFUSED))
			continue;
		*strrchr(*name, '.') = '\0';
		g_strv_builder_add(jobs, *name);
	}
	return g_strv_builder_end(jobs);
}

char **allowed_hosts_waiting(const char *folder, const char *job)
{
	g_autoptr(GStrvBuilder) hosts = g_strv_builder_new();
	g_auto(GStrv) refused = read_list(folder, job, REFUSED);
	g_auto(GStrv) once = read_list(folder, job, ALLOWED_ONCE);
	g_auto(GStrv) always = read_list(folder, ALWAYS, "");

	for (char **line = refused; *line; line++) {
		g_autofree char *written = g_strndup(*line, strcspn(*line, " "));
		g_autofree char *host = host_entry_normal(written);
		if (!host || g_strv_contains(text_list(always), *line))
			continue;

		g_autofree char *never = g_strconcat(host, " " FOR_NOBODY, NULL);
		if (!line_about(once, host) && !g_strv_contains(text_list(always), never))
			g_strv_builder_add(hosts, host);
	}
	return g_strv_builder_end(hosts);
}

bool allowed_hosts_answer(const char *folder, const char *job, const char *host,
			  enum host_answer answer, GError **err)
{
	g_auto(GStrv) refused = read_list(folder, job, REFUSED);
	const char *line = line_about(refused, host);

	if (!line)
		return fail(err, ERR_FAILED, "it was not refused %s", host);
	if (answer == HOST_ALWAYS)
		return add_line(folder, ALWAYS, "", line, err);
	if (answer == HOST_ONCE)
		return add_line(folder, job, ALLOWED_ONCE, host, err);

	g_autofree char *never = g_strconcat(host, " " FOR_NOBODY, NULL);
	/* The person is told that it stays refused, so no earlier answer may still allow it. */
	return remove_lines_about(folder, job, ALLOWED_ONCE, host, err) &&
	       remove_lines_about(folder, ALWAYS, "", host, err) &&
	       add_line(folder, ALWAYS, "", never, err);
}

void allowed_hosts_remove_job(const char *folder, const char *job)
{
	g_autofree char *refused = g_strconcat(folder, "/", job, REFUSED, NULL);
	g_autofree char *allowed = g_strconcat(folder, "/", job, ALLOWED_ONCE, NULL);

	unlink(refused);
	unlink(allowed);
}

char **allowed_hosts_lasting(const char *folder)
{
	return read_list(folder, ALWAYS, "");
}

bool allowed_hosts_forget(const char *folder, const char *host, GError **err)
{
	g_auto(GStrv) lasting = allowed_hosts_lasting(folder);

	if (!line_about(lasting, host))
		return fail(err, ERR_FAILED,
			    "%s is not among the hosts that are always or never allowed", host);
	return remove_lines_about(folder, ALWAYS, "", host, err);
}
