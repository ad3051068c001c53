/* Operations on the workspace itself. */
#include "ops/cmd/workspace.h"

#include "base/text.h"
#include "board/edit.h"
#include "ops/doctor/doctor.h"
#include "ops/handlers.h"
#include "run/upkeep/adoption.h"
#include "run/upkeep/prune.h"

/* The code ties a yes to the very settings that were shown, whatever the file says by then. */
static bool trust(const struct session *session, const cJSON *args, struct reply *reply,
		  GError **err)
{
	const struct workspace *workspace = session->workspace;
	const char *guarded = workspace->config->guarded->str,
		   *given = json_string(args, "confirm");
	g_autofree char *sum = g_compute_checksum_for_string(G_CHECKSUM_SHA256, guarded, -1);
	g_autofree char *code = g_strndup(sum, 16);
	const bool agreed = workspace->config->trusted || workspace->config->unattended || given;

	if (given && !text_is(given, code))
		return fail(err, ERR_CONFLICT, "the settings are not those shown; run trust again");
	reply->json = json_object("settings", guarded, NULL);
	json_set_bool(reply->json, "trusted", agreed);
	if (!*guarded) {
		g_string_append(reply->text, "nothing in this workspace needs trust\n");
		return true;
	}
	if (agreed) {
		g_string_append_printf(reply->text, "trusted in %s, until they change:\n%s",
				       workspace->root, guarded);
		return workspace_trust(workspace, err);
	}
	g_string_append_printf(reply->text,
			       "These settings in %s can run programs, reach other places or "
			       "loosen a guard:\n\n%s\n",
			       workspace->root, guarded);
	json_set_string(reply->json, "question", "Put them in effect?");
	json_set_string(reply->json, "confirm", code);
	reply_notice(reply, "to put them in effect: trust --confirm %s", code);
	reply->status = ERR_WAITING;
	return true;
}

static bool restore(const struct session *session, struct reply *reply, GError **err)
{
	g_autofree char *kept = store_restore(session->workspace->store, err);

	if (!kept)
		return false;
	if (*kept)
		reply_notice(reply, "restored the last good copy; the damaged file is now %s",
			     kept);
	else
		reply_notice(reply, "restored the last good copy");
	return true;
}

static bool renumber(const struct session *session, struct reply *reply, GError **err)
{
	g_auto(Transaction) transaction = { 0 };
	g_autoptr(GString) done = g_string_new(NULL);

	if (!store_begin(session->workspace->store, &transaction, err))
		return false;

	const size_t rows = board_rows(transaction.board);
	const gint64 last_number = board_last_number(transaction.board);
	for (size_t row = 0; row < rows; row++) {
		edit_adopt(transaction.board, row);
		edit_separate(transaction.board, row);
	}
	for (size_t row = 0; row < board_rows(transaction.board); row++) {
		const char *id = board_id_at(transaction.board, row);
		if (id_number(span_of(id), 'T') > last_number)
			g_string_append_printf(done, "'%s' is now %s\n",
					       board_at(transaction.board, row)->title, id);
	}
	if (!session_commit(session, &transaction, "renumber", err))
		return false;
	g_string_append(reply->notice, text_or(done->str, "no row needs a new id\n"));
	return true;
}

static bool doctor(const struct session *session, const cJSON *args, struct reply *reply,
		   GError **err)
{
	if (json_bool(args, "restore", false) && !restore(session, reply, err))
		return false;
	if (json_bool(args, "renumber", false) && !renumber(session, reply, err))
		return false;
	doctor_examine(session, reply);
	if (json_bool(args, "project", false))
		doctor_examine_project(session, reply);
	return true;
}

static bool prune_plans(const struct session *session, const cJSON *args, struct reply *reply,
			GError **err)
{
	const enum pruning pruning = json_bool(args, "force", false) ? PRUNE_ALL : PRUNE_SPENT;

	if (!prune(session->workspace, pruning, reply->text, err))
		return false;
	g_auto(GStrv) lines = text_split(reply->text->str, "\n");
	reply->json = cJSON_CreateStringArray(text_list(lines), (int)g_strv_length(lines));
	if (!*lines)
		reply_notice(reply, "nothing is older than keepDays");
	return true;
}

void workspace_offer_adoption(const struct workspace *workspace, struct reply *reply)
{
	g_autofree char *offer = adoption_offer(workspace);

	if (offer)
		reply_notice(reply, "%s", offer);
}

static bool adopt(const struct session *session, const cJSON *args, struct reply *reply,
		  GError **err)
{
	if (!adoption_take(session->workspace, json_string(args, "folder"), reply->text, err))
		return false;
	reply->json = json_object("state", session->workspace->state, NULL);
	return true;
}

const struct op workspace_ops[] = {
	{ "trust", NULL, "Review the workspace's guarded settings, and allow them",
	  ARGS({ "confirm", .flag = "confirm", .value = "CODE",
		 .help = "Agree to the settings that were shown with this code" }),
	  .min_actor = ACTOR_PERSON, .run = trust },
	{ "doctor", NULL, "Check the configuration, the board and the tools",
	  ARGS({ "restore", ARG_FLAG, .flag = "restore",
		 .help = "Put the last good copy in place of a damaged or missing board" },
	       { "renumber", ARG_FLAG, .flag = "renumber",
		 .help = "Give new ids to rows with a repeated id or none, as after a merge" },
	       { "project", ARG_FLAG, .flag = "project",
		 .help = "Also run the project's checks in a copy, and say what a failure lacks" }),
	  .min_actor = ACTOR_SCRIPT, .run = doctor },
	{ "adopt", NULL,
	  "Take back the state of a workspace that was restored, or moved by copying",
	  ARGS({ "folder", ARG_TEXT, ARG_OPTIONAL, .value = "FOLDER",
		 .help = "Its state folder, if not the one that doctor names" }),
	  .min_actor = ACTOR_PERSON, .run = adopt },
	{ "prune", NULL, "Free the disk that plans use keepDays after their end",
	  ARGS({ "force", ARG_FLAG, .flag = "force",
		 .help = "Also remove spare copies, and work that never landed or that undo would "
			 "need" }),
	  .min_actor = ACTOR_SCRIPT, .run = prune_plans },
	{ 0 },
};
