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
	reply->json = board ? rule_store_read(board, err) : NULL;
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
static bool note_change_outside(const struct session *session, const struct transaction *t,
				const char *label, GError **err)
{
	const struct author author = { .label = label, .by = session_by(session) };
	g_autoptr(cJSON) none = cJSON_CreateArray();

	if (history_add(t->history_dir, &author, none, err))
		return true;
	g_prefix_error(err, "the rule is saved, but ");
	return false;
}

static bool save(const struct session *session, const struct rule_change *change,
		 struct reply *reply, GError **err)
{
	g_auto(Transaction) t = { 0 };

	if (!store_begin(session->workspace->store, &t, err))
		return false;
	g_autoptr(cJSON) before = rule_store_read(t.board, err);
	g_autofree char *id =
		before ? rule_store_change(session->workspace, &t, change, err) : NULL;
	if (!id)
		return false;
	g_autofree char *label = g_strconcat("the change to rule ", id, NULL);
	const bool on_board = board_changes(t.board)->len > 0;
	if (!session_commit(session, &t, label, err))
		return false;
	reply->json = rule_store_read(t.board, err);
	if (!reply->json)
		return false;
	g_string_printf(reply->text, "%s%s\n", change->use == RULE_REMOVE ? "removed " : "", id);
	return on_board || cJSON_Compare(before, reply->json, true) ||
	       note_change_outside(session, &t, label, err);
}

static bool put(const struct session *session, const cJSON *args, struct reply *reply, GError **err)
{
	const gint64 level = json_int(args, "level", 0);
	const struct rule_change change = {
		json_string(args, "id"),
		json_has(args, "level") && !level ? -1 : (int)MIN(level, 99),
		json_string(args, "text"),
		json_bool(args, "disable", false)  ? RULE_DISABLE
		: json_bool(args, "enable", false) ? RULE_ENABLE
						   : RULE_AS_IT_IS,
	};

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
	  ARGS(ARG_WORDING(ARG_REQUIRED), ARG_LEVEL), .min_actor = ACTOR_SCRIPT, .run = put },
	{ "rules edit", NULL, "Change a rule",
	  ARGS(ARG_RULE, ARG_WORDING(ARG_OPTIONAL), ARG_LEVEL,
	       { "enable", ARG_FLAG, .flag = "enable", .help = "Put it in effect" },
	       { "disable", ARG_FLAG, .flag = "disable", .help = "Keep it, without effect" }),
	  .min_actor = ACTOR_SCRIPT, .run = put },
	{ "rules rm", NULL, "Remove a rule", ARGS(ARG_RULE), .min_actor = ACTOR_SCRIPT,
	  .run = remove_rule },
	{ 0 },
};
