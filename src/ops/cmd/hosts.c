/* A person's answers about the hosts that the sandbox has refused. */
#include "ops/handlers.h"

#include "base/net/host_entry.h"
#include "base/text.h"
#include "ops/job_ref.h"
#include "run/refused_hosts.h"

static char *host_argument(const cJSON *args, const char *name, GError **err)
{
	char *host = host_entry_normal(json_string(args, name));

	if (!host)
		error_set(err, ERR_USAGE, "'%s' is no host", json_string(args, name));
	return host;
}

/* Without a host in the arguments it must be clear which one is meant, since more may come. */
static char *chosen_host(const struct refused_hosts *refused, const struct job *job,
			 const cJSON *args, GError **err)
{
	if (json_has(args, "host"))
		return host_argument(args, "host", err);

	g_auto(GStrv) waiting = refused_hosts_of(refused, job);
	if (!waiting)
		return fail_null(err, ERR_FAILED, "%s has no refused host that waits", job->id);
	if (!waiting[1])
		return g_strdup(*waiting);

	g_autofree char *all = g_strjoinv(", ", waiting);
	return fail_null(err, ERR_USAGE, "%s was refused %s; name one of them", job->id, all);
}

static enum host_answer answer_in(const cJSON *args)
{
	if (json_bool(args, "never", false))
		return HOST_NEVER;
	if (json_bool(args, "always", false))
		return HOST_ALWAYS;
	return HOST_ONCE;
}

static void describe_answer(GString *text, const struct job *job, const char *host,
			    enum host_answer answer)
{
	if (answer == HOST_NEVER) {
		g_string_printf(text, "%s stays refused, and you are not asked again\n", host);
		return;
	}
	if (answer == HOST_ALWAYS)
		g_string_printf(text, "%s is always allowed in this workspace", host);
	else
		g_string_printf(text, "%s is allowed for %s", host, job->id);
	if (state_is_halted(job->state))
		g_string_append_printf(text, "; resume %s to try again", job->id);
	g_string_append_c(text, '\n');
}

static bool allow(const struct session *session, const cJSON *args, struct reply *reply,
		  GError **err)
{
	g_auto(JobRef) ref = { 0 };
	g_auto(RefusedHosts) refused = refused_hosts_read(session->workspace);

	if (json_bool(args, "never", false) && json_bool(args, "always", false))
		return fail(err, ERR_USAGE, "give either --always or --never");
	if (!job_ref_open(&ref, session, json_string(args, "id"), err))
		return false;

	const struct job *job = run_find(ref.open_plan->run, ref.job);
	if (!job)
		return fail(err, ERR_FAILED, "%s has not run, so it was refused no host", ref.job);

	g_autofree char *host = chosen_host(&refused, job, args, err);
	if (!host || !refused_hosts_answer(&refused, job, host, answer_in(args), err))
		return false;
	reply->json = json_object("id", job->id, "host", host, NULL);
	describe_answer(reply->text, job, host, answer_in(args));
	return true;
}

static bool list_hosts(const struct session *session, const cJSON *args, struct reply *reply,
		       GError **err)
{
	g_autofree char *folder = workspace_path(session->workspace, HOSTS_FOLDER);

	if (json_has(args, "forget")) {
		g_autofree char *host = host_argument(args, "forget", err);
		if (!host || !allowed_hosts_forget(folder, host, err))
			return false;
	}

	g_auto(GStrv) lines = allowed_hosts_lasting(folder);
	reply->json = cJSON_CreateArray();
	for (char **line = lines; *line; line++) {
		g_auto(GStrv) parts = g_strsplit(*line, " ", 2);
		const char *whom = text_or(parts[1], "");
		cJSON_AddItemToArray(reply->json, json_object("host", parts[0], "for", whom, NULL));
		g_string_append_printf(reply->text, "%s  for %s\n", parts[0], whom);
	}
	return true;
}

const struct op host_ops[] = {
	{ "allow", NULL, "Let a task reach a host that the sandbox has refused it",
	  ARGS(ARG_ID("The task, or a plan for its planner"),
	       { "host", ARG_TEXT, ARG_OPTIONAL, .value = "HOST",
		 .help = "Which one, if it was refused several" },
	       { "always", ARG_FLAG, .flag = "always",
		 .help = "Also for later tasks of this workspace" },
	       { "never", ARG_FLAG, .flag = "never",
		 .help = "Leave it refused, and do not ask about it again" }),
	  .min_actor = ACTOR_PERSON, .run = allow },
	{ "hosts", NULL, "List the hosts that are always or never allowed",
	  ARGS({ "forget", ARG_TEXT, .flag = "forget", .value = "HOST",
		 .help = "Take back the answer about this one" }),
	  .min_actor = ACTOR_SCRIPT, .run = list_hosts },
	{ 0 },
};
