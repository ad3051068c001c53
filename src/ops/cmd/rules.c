/* Operations on rules. */
#include "ops/handlers.h"

#include "base/text.h"
#include "run/rule_store.h"

static bool list(const struct session *session, const cJSON *args, struct reply *reply,
		 GError **err)
{
	const struct board *board = reply_read_board(reply, session, err);
	const cJSON *rule;

	(void)args;
	if (!board)
		return false;
	reply->json = rule_store_read(board, err);
	cJSON_ArrayForEach(rule, reply->json) {
		g_autofree char *text = text_clean(json_string(rule, "text"), TEXT_LINE);
		g_string_append_printf(reply->text, "%-5s L%d %s%s\n", json_string(rule, "id"),
				       (int)json_int(rule, "level", 0),
				       json_bool(rule, "enabled", true) ? "" : "(off) ", text);
	}
	return reply->json != NULL;
}

/*
 * A rule of level 1 is not on the board, so undo cannot take its change back. It is still a step,
 * with no changes, so that undo says this and does not take an older change in its place.
 */
static bool note_change_outside(const struct session *session,
				const struct transaction *transaction, const char *label,
				GError **err)
{
	const struct author author = { .label = label, .by = session_by(session) };
	g_autoptr(cJSON) none = cJSON_CreateArray();

	if (history_add(transaction->history_dir, &author, none, err))
		return true;
	g_prefix_error(err, "the rule is saved, but ");
	return false;
}

static bool save(const struct session *session, const struct rule_change *change,
		 struct reply *reply, GError **err)
{
	g_auto(Transaction) transaction = { 0 };

	if (!store_begin(session->workspace->store, &transaction, err))
		return false;
	g_autoptr(cJSON) before = rule_store_read(transaction.board, err);
	if (!before)
		return false;
	g_autofree char *id = rule_store_change(session->workspace, &transaction, change, err);
	if (!id)
		return false;
	g_autofree char *label = g_strconcat("the change to rule ", id, NULL);
	const bool on_board = board_changes(transaction.board)->len > 0;
	if (!session_commit(session, &transaction, label, err))
		return false;
	reply->json = rule_store_read(transaction.board, err);
	if (!reply->json)
		return false;
	g_string_printf(reply->text, "%s%s\n", change->use == RULE_REMOVE ? "removed " : "", id);
	if (on_board || cJSON_Compare(before, reply->json, true))
		return true;
	return note_change_outside(session, &transaction, label, err);
}

static bool add_or_edit(const struct session *session, const cJSON *args, struct reply *reply,
			GError **err)
{
	const gint64 level = json_int(args, "level", 0);
	struct rule_change change = {
		.id = json_string(args, "id"),
		.level = (int)MIN(level, 99),
		.text = json_string(args, "text"),
		.use = RULE_AS_IT_IS,
	};

	/* A level of 0 would mean that none was given, so it becomes one that is refused. */
	if (json_has(args, "level") && level == 0)
		change.level = -1;
	if (json_bool(args, "disable", false))
		change.use = RULE_DISABLE;
	else if (json_bool(args, "enable", false))
		change.use = RULE_ENABLE;
	return save(session, &change, reply, err);
}

static bool remove_rule(const struct session *session, const cJSON *args, struct reply *reply,
			GError **err)
{
	return save(session, &(struct rule_change){ json_string(args, "id"), .use = RULE_REMOVE },
		    reply, err);
}

#define ARG_RULE                                                                                   \
	{                                                                                          \
		"id", ARG_TEXT, ARG_REQUIRED, .value = "RULE", .help = "The rule"                  \
	}
#define ARG_LEVEL                                                                                  \
	{                                                                                          \
		"level", ARG_NUMBER, .flag = "level", .value = "N",                                \
				     .help = "1 always; 2 every task here (the default); 3 tasks " \
					     "that select it; 4 reference"                         \
	}
#define ARG_WORDING(place)                                                                         \
	{                                                                                          \
		"text", ARG_WORDS, (place), .value = "TEXT", .help = "What it says"                \
	}

const struct op rule_ops[] = {
	{ "rules", NULL, "List the rules that workers are given", .run = list },
	{ "rules add", NULL, "Add a rule and print its id",
	  ARGS(ARG_WORDING(ARG_REQUIRED), ARG_LEVEL), .min_actor = ACTOR_SCRIPT,
	  .run = add_or_edit },
	{ "rules edit", NULL, "Change a rule",
	  ARGS(ARG_RULE, ARG_WORDING(ARG_OPTIONAL), ARG_LEVEL,
	       { "enable", ARG_FLAG, .flag = "enable", .help = "Put it in effect" },
	       { "disable", ARG_FLAG, .flag = "disable", .help = "Keep it, without effect" }),
	  .min_actor = ACTOR_SCRIPT, .run = add_or_edit },
	{ "rules rm", NULL, "Remove a rule", ARGS(ARG_RULE), .min_actor = ACTOR_SCRIPT,
	  .run = remove_rule },
	{ 0 },
};
