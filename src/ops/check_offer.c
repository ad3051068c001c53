#include "ops/check_offer.h"

#include "base/text.h"
#include "ops/handlers.h"
#include "ops/viewing.h"
#include "plan/record.h"
#include "run/approval.h"
#include "run/project_checks.h"

/* What was last shown of the proposal is noted under this id, beside the plan's tasks. */
#define PROPOSAL_ID "proposed checks"

static char *proposal_rev(char **commands)
{
	g_autoptr(cJSON) list = json_from_texts(text_list(commands));
	g_autofree char *text = json_print(list);

	return g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
}

static void note_shown(const struct session *session, const struct run *run, char **commands)
{
	g_autofree char *rev = proposal_rev(commands);

	viewing_note(session, run, PROPOSAL_ID, rev);
}

static bool was_shown(const struct session *session, const struct run *run, char **commands)
{
	const struct viewing viewing = viewing_of(session, run, PROPOSAL_ID);
	g_autofree char *shown = shown_rev(&viewing);
	g_autofree char *rev = proposal_rev(commands);

	return text_is(shown, rev);
}

static char *describe(char **commands)
{
	g_autofree char *joined = g_strjoinv("`, `", commands);
	g_autofree char *visible = text_visible(joined);

	return g_strconcat("`", visible, "`", NULL);
}

GArray *check_offer_show(const struct session *session, const struct run *run, struct reply *reply)
{
	g_auto(ProjectChecks) checks = { 0 };

	if (plan_has_writer(run->plan))
		checks = project_checks_find(session->workspace);
	if (!checks.commands || !*checks.commands)
		return approval_check_lines(NULL);

	cJSON *list = json_from_texts(text_list(checks.commands));
	if (checks.source != CHECKS_PROPOSED) {
		json_set(reply->json, "verify", list);
		return approval_check_lines(text_list(checks.commands));
	}
	json_set(reply->json, "proposedVerify", list);
	note_shown(session, run, checks.commands);
	return approval_proposed_check_lines(run->id, text_list(checks.commands));
}

static bool take_proposal(const struct session *session, const struct run *run, char ***chosen,
			  GError **err)
{
	g_auto(ProjectChecks) checks = project_checks_find(session->workspace);

	if (!*checks.commands)
		return fail(
			err, ERR_FAILED,
			"there are no checks to take for this project; name them with --verify");
	if (checks.source == CHECKS_PROPOSED && !was_shown(session, run, checks.commands)) {
		g_autofree char *commands = describe(checks.commands);
		note_shown(session, run, checks.commands);
		return fail(err, ERR_CONFLICT,
			    "you have not been shown the proposed checks, which are %s; give the "
			    "same command again to take them",
			    commands);
	}
	*chosen = g_steal_pointer(&checks.commands);
	return true;
}

/* A person's approval is of all that was shown with the plan, and so of a proposal too. */
static bool approves_proposal(const struct session *session, const struct run *run)
{
	const struct viewing viewing = viewing_of(session, run, PROPOSAL_ID);

	if (!viewing_is_by_person(session) || !shown_to_person(&viewing))
		return false;

	g_auto(ProjectChecks) checks = project_checks_find(session->workspace);
	return checks.source == CHECKS_PROPOSED && *checks.commands;
}

/* An empty command stands for none, as in `edit --verify ''`. */
static char **named_commands(const cJSON *list)
{
	g_autoptr(GStrvBuilder) commands = g_strv_builder_new();
	const cJSON *command;

	cJSON_ArrayForEach(command, list)
		if (!text_empty(command->valuestring))
			g_strv_builder_add(commands, command->valuestring);
	return g_strv_builder_end(commands);
}

bool check_offer_choose(const struct session *session, const struct run *run, const cJSON *args,
			char ***chosen, GError **err)
{
	const bool takes_proposal = json_bool(args, "checks", false);

	if (takes_proposal && json_has(args, "verify"))
		return fail(err, ERR_USAGE, "give --checks or --verify, not both");
	if (takes_proposal)
		return take_proposal(session, run, chosen, err);
	if (!json_has(args, "verify") && approves_proposal(session, run))
		return take_proposal(session, run, chosen, err);
	if (!json_has(args, "verify"))
		return true;

	g_auto(GStrv) configured = project_checks_configured(session->workspace->config);
	g_auto(GStrv) named = named_commands(json_get(args, "verify"));
	if (configured && !g_strv_equal(text_list(configured), text_list(named)))
		return fail(err, ERR_USAGE,
			    "the project's checks are set by 'verify' in the configuration; change "
			    "them there");
	*chosen = g_steal_pointer(&named);
	return true;
}

void check_offer_tell(const struct session *session, const struct run *run, struct reply *reply)
{
	if (!run->approval || !plan_has_writer(run->plan))
		return;
	if (run->approval->project_checks) {
		g_autofree char *commands = describe(run->approval->project_checks);
		reply_notice(reply, "every writer's result is checked with %s", commands);
		return;
	}

	g_auto(ProjectChecks) checks = project_checks_find(session->workspace);
	if (checks.source != CHECKS_PROPOSED || !*checks.commands)
		return;
	g_autofree char *commands = describe(checks.commands);
	note_shown(session, run, checks.commands);
	reply_notice(reply, "'approve %s --checks' has every writer's result checked with %s",
		     run->id, commands);
}
