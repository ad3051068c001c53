/* `doctor --project`: runs the project's checks in a copy, as they run on a result. */
#include "base/text.h"
#include "config/secrets.h"
#include "ops/doctor/doctor.h"
#include "review/verify.h"
#include "run/preparation.h"
#include "run/project_checks.h"

/* Copies get the ignored paths that an approval would propose. */
static struct copy_setup choose_copy_setup(const struct checkup *checkup)
{
	const struct workspace *workspace = checkup->session->workspace;
	g_autoptr(cJSON) proposed = preparation_propose(workspace);
	g_auto(CopySetup) approved = preparation_remembered(workspace);
	struct copy_setup setup = copy_setup_from_json(proposed);

	/* A setup command has the network, so one that is only proposed is not run. */
	if (setup.command && !text_is(setup.command, approved.command)) {
		checkup_report(
			checkup, VERDICT_WARNING,
			"'%s' is not run first, as it has the network and is not approved yet",
			setup.command);
		g_clear_pointer(&setup.command, g_free);
	}
	return setup;
}

static void report_check(const struct checkup *checkup, const struct check *check)
{
	g_auto(GStrv) lines = text_split(check->output, "\n");
	GString *text = checkup->reply->text;

	if (check->passed) {
		checkup_report(checkup, VERDICT_OK, "'%s' passes in a copy", check->command);
		return;
	}
	if (check->boundary)
		checkup_report(checkup, VERDICT_PROBLEM, "'%s' fails in a copy (%s): %s",
			       check->command, check->outcome, check->boundary);
	else
		checkup_report(checkup, VERDICT_PROBLEM, "'%s' fails in a copy (%s)",
			       check->command, check->outcome);

	cJSON *rows = checkup->reply->json;
	cJSON *row = cJSON_GetArrayItem(rows, cJSON_GetArraySize(rows) - 1);
	json_set_string(row, "output", check->output);
	json_set_string(row, "boundary", check->boundary);
	for (char **line = lines; *line; line++)
		g_string_append_printf(text, "%20s%s\n", "", *line);
}

static bool run_checks(const struct checkup *checkup, const char *const *commands,
		       struct checks *checks, GError **err)
{
	const struct workspace *workspace = checkup->session->workspace;
	g_auto(GStrv) secrets = secrets_known(workspace->config);
	g_auto(CopySetup) setup = choose_copy_setup(checkup);
	g_autofree char *tree = NULL;
	g_autoptr(JobLog) log = log_open("/dev/null", text_list(secrets), err);

	if (!log)
		return false;

	g_autoptr(CopyPool) pool = copy_pool_open(workspace, &tree, err);
	if (!pool)
		return false;

	const struct copy_order order = { .use = COPY_TO_CHECK,
					  .tree = tree,
					  .copy_setup = &setup,
					  .log = log,
					  .cancel = checkup->session->cancel };
	g_autoptr(Copy) copy = copy_new(pool, &order);
	return verify_commands(copy, commands, text_list(secrets), checks, err);
}

void doctor_examine_project(const struct session *session, struct reply *reply)
{
	const struct checkup *checkup =
		&(struct checkup){ .session = session, .check = "project", .reply = reply };
	const struct config *config = session->workspace->config;
	g_auto(ProjectChecks) project = project_checks_find(session->workspace);
	g_autoptr(Checks) checks = checks_new();
	g_autoptr(GError) error = NULL;

	if (!*project.commands) {
		checkup_report(checkup, VERDICT_WARNING,
			       "it has no checks; name its commands in the key 'verify'");
		return;
	}
	if (project.source == CHECKS_PROPOSED && !config->sandbox) {
		checkup_report(checkup, VERDICT_WARNING,
			       "the sandbox is off, so '%s', which is only proposed, is not run; "
			       "name it in the key 'verify'",
			       *project.commands);
		return;
	}

	const bool ran = run_checks(checkup, text_list(project.commands), checks, &error);
	for (guint i = 0; i < checks->count; i++)
		report_check(checkup, &checks->items[i]);
	for (guint i = 0; i < checks->concern_count; i++)
		checkup_report(checkup, VERDICT_WARNING, "%s", checks->concerns[i].text);
	if (!ran)
		checkup_report(checkup, VERDICT_PROBLEM, "its checks cannot run: %s",
			       error->message);
}
