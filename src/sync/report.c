#include "sync/report.h"

#include "base/text.h"

#define MAX_QUOTE 72

static const struct {
	const char *name, *done, *planned;
} actions[] = {
	[SYNC_MERGED] = { "merged" },
	[SYNC_CREATED] = { "created", "created", "would create an issue for" },
	[SYNC_BOUND] = { "bound", "bound to", "would be bound to" },
	[SYNC_IMPORTED] = { "imported", "imported", "would import" },
};

char *report_quote(const char *value)
{
	g_autofree char *line = text_clean(value, TEXT_LINE);
	g_autofree char *cut = text_cut(line, MAX_QUOTE);

	return g_strdup_printf("\"%s\"", cut);
}

static cJSON *fields_json(unsigned bits)
{
	cJSON *list = cJSON_CreateArray();

	for (enum card_field field = 0; field <= FIELD_TAGS; field++)
		if (bits & FIELD_BIT(field))
			cJSON_AddItemToArray(list, cJSON_CreateString(card_field_names[field]));
	return list;
}

static void add_fields(GString *line, const char *verb, unsigned bits)
{
	g_autoptr(cJSON) list = fields_json(bits);

	if (bits)
		g_string_append_printf(line, "%s%s", line->len ? "; " : "", verb);
	for (const cJSON *item = list->child; item; item = item->next)
		g_string_append_printf(line, "%s %s", item == list->child ? "" : ",",
				       item->valuestring);
}

static const char *winner(const struct outcome *outcome, const char *field)
{
	return outcome->overruled & FIELD_BIT(text_index(field, card_field_names)) ? "issue"
										   : "task";
}

/* An action counts once the issue was merged; in a dry run a new one has no address yet. */
static bool took_place(const struct outcome *outcome)
{
	return outcome->url || !outcome->problems->len;
}

static void describe_changes(GString *text, const struct outcome *outcome, const char *name,
			     bool dry_run)
{
	g_autoptr(GString) line = g_string_new(NULL);
	g_autofree char *title = report_quote(outcome->title);
	const bool by_title = outcome->action == SYNC_IMPORTED || !outcome->url;

	if (outcome->action != SYNC_MERGED && took_place(outcome))
		g_string_printf(line, "%s %s",
				dry_run ? actions[outcome->action].planned
					: actions[outcome->action].done,
				by_title ? title : outcome->url);
	if (outcome->action != SYNC_CREATED)
		add_fields(line, dry_run ? "would send" : "sent", outcome->sent);
	add_fields(line, dry_run ? "would receive" : "received", outcome->received);
	if (line->len || !(outcome->problems->len || outcome->losers->child))
		g_string_append_printf(
			text, "%s: %s\n", name,
			text_or(line->str, outcome->unsent ? "nothing new" : "in step"));
}

static void describe(const struct outcome *outcome, bool dry_run, GString *text, GString *problems)
{
	g_autofree char *name = outcome->number ? g_strdup_printf("%s #%" G_GINT64_FORMAT,
								  outcome->id, outcome->number)
						: g_strdup(outcome->id);

	describe_changes(text, outcome, name, dry_run);
	for (const cJSON *loser = outcome->losers->child; loser; loser = loser->next) {
		g_autofree char *value = report_quote(loser->valuestring);
		g_string_append_printf(
			text,
			"%s: conflict in %s: the %s is newer and wins; 'dshboard sync "
			"restore %s %s' brings back %s\n",
			name, loser->string, winner(outcome, loser->string), outcome->id,
			loser->string, value);
	}
	for (guint i = 0; i < outcome->problems->len; i++)
		g_string_append_printf(problems, "%s: %s\n", name,
				       (const char *)outcome->problems->pdata[i]);
}

void report_describe(const struct sync *sync, GString *text, GString *problems)
{
	for (guint i = 0; i < sync->outcomes->len; i++)
		describe(sync->outcomes->pdata[i], sync->caller->dry_run, text, problems);
	if (sync->in_step)
		g_string_append_printf(text, "%d %s%s in step\n", sync->in_step,
				       sync->outcomes->len ? "other " : "",
				       sync->in_step == 1 ? "task is" : "tasks are");
}

static cJSON *outcome_json(const struct outcome *outcome)
{
	cJSON *json = json_object("id", outcome->id, "action",
				  took_place(outcome) ? actions[outcome->action].name : "failed",
				  "url", outcome->url, NULL);

	if (outcome->number)
		json_set_int(json, "number", outcome->number);
	json_set(json, "sent", fields_json(outcome->sent));
	json_set(json, "received", fields_json(outcome->received));
	json_set(json, "conflicts", cJSON_CreateArray());
	json_set(json, "problems", cJSON_CreateArray());
	for (const cJSON *loser = outcome->losers->child; loser; loser = loser->next)
		json_push(json, "conflicts",
			  json_object("field", loser->string, "winner",
				      winner(outcome, loser->string), "other", loser->valuestring,
				      NULL));
	for (guint i = 0; i < outcome->problems->len; i++)
		json_push(json, "problems", cJSON_CreateString(outcome->problems->pdata[i]));
	return json;
}

cJSON *report_json(const struct sync *sync)
{
	cJSON *json = json_object("repo", sync->site->repo, NULL);

	json_set_bool(json, "dryRun", sync->caller->dry_run);
	json_set_int(json, "requests", sync->client->requests);
	json_set_int(json, "inStep", sync->in_step);
	json_set(json, "tasks", cJSON_CreateArray());
	for (guint i = 0; i < sync->outcomes->len; i++)
		json_push(json, "tasks", outcome_json(sync->outcomes->pdata[i]));
	return json;
}
