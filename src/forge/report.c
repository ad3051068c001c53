#include "forge/report.h"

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

char *sync_quote(const char *value)
{
	g_autofree char *line = text_clean(value, TEXT_LINE);
	g_autofree char *cut = text_cut(line, MAX_QUOTE);

	return g_strdup_printf("\"%s\"", cut);
}

static cJSON *fields_json(unsigned bits)
{
	cJSON *list = cJSON_CreateArray();

	for (enum synced_field field = 0; field < SYNCED_FIELD_COUNT; field++)
		if (bits & SYNCED_BIT(field))
			cJSON_AddItemToArray(list, cJSON_CreateString(synced_field_names[field]));
	return list;
}

static void add_fields(GString *line, const char *verb, unsigned bits)
{
	const char *separator = " ";

	if (!bits)
		return;
	if (line->len)
		g_string_append(line, "; ");
	g_string_append(line, verb);
	for (enum synced_field field = 0; field < SYNCED_FIELD_COUNT; field++) {
		if (!(bits & SYNCED_BIT(field)))
			continue;
		g_string_append_printf(line, "%s%s", separator, synced_field_names[field]);
		separator = ", ";
	}
}

static const char *winner(const struct sync_outcome *outcome, enum synced_field field)
{
	if (outcome->overruled & SYNCED_BIT(field))
		return "issue";
	return "task";
}

static const char *describe_conflict(const struct sync_outcome *outcome, enum synced_field field)
{
	if (outcome->overwritten & SYNCED_BIT(field))
		return "the issue was edited just as the task was sent";
	if (outcome->overruled & SYNCED_BIT(field))
		return "the issue is newer and wins";
	return "the task is newer and wins";
}

/* The address is set once the issue is merged. In a dry run, a new issue has no address. */
static bool took_place(const struct sync_outcome *outcome)
{
	return outcome->url || !outcome->problems->len;
}

static void describe_action(GString *line, const struct sync_outcome *outcome, bool dry_run)
{
	g_autofree char *title = sync_quote(outcome->title);
	const char *verb = actions[outcome->action].done;

	if (dry_run)
		verb = actions[outcome->action].planned;
	if (outcome->action == SYNC_IMPORTED || !outcome->url)
		g_string_append_printf(line, "%s %s", verb, title);
	else
		g_string_append_printf(line, "%s %s", verb, outcome->url);
	if (outcome->duplicate)
		g_string_append_printf(line,
				       ", which another clone has just made; closed the duplicate "
				       "#%" G_GINT64_FORMAT,
				       outcome->duplicate);
}

static void describe_changes(GString *text, const struct sync_outcome *outcome, const char *name,
			     bool dry_run)
{
	g_autoptr(GString) line = g_string_new(NULL);
	const bool has_other_lines =
		outcome->problems->len || !conflict_values_empty(&outcome->conflicts);

	if (outcome->action != SYNC_MERGED && took_place(outcome))
		describe_action(line, outcome, dry_run);
	if (outcome->action != SYNC_CREATED)
		add_fields(line, dry_run ? "would send" : "sent", outcome->sent);
	add_fields(line, dry_run ? "would receive" : "received", outcome->received);
	if (!line->len && !has_other_lines)
		g_string_append(line, outcome->unsent ? "nothing new" : "in step");
	if (line->len)
		g_string_append_printf(text, "%s: %s\n", name, line->str);
}

static char *name_of(const struct sync_outcome *outcome)
{
	if (!outcome->number)
		return g_strdup(outcome->id);
	return g_strdup_printf("%s #%" G_GINT64_FORMAT, outcome->id, outcome->number);
}

static void describe(const struct sync_outcome *outcome, bool dry_run, GString *text,
		     GString *problems)
{
	g_autofree char *name = name_of(outcome);

	describe_changes(text, outcome, name, dry_run);
	for (enum synced_field field = 0; field < SYNCED_VALUE_COUNT; field++) {
		if (!outcome->conflicts.lost[field])
			continue;
		g_autofree char *value = sync_quote(outcome->conflicts.lost[field]);
		g_string_append_printf(
			text,
			"%s: conflict in %s: %s; 'dshboard sync restore %s %s' brings back %s\n",
			name, synced_field_names[field], describe_conflict(outcome, field),
			outcome->id, synced_field_names[field], value);
	}
	for (guint i = 0; i < outcome->problems->len; i++)
		g_string_append_printf(problems, "%s: %s\n", name,
				       (const char *)outcome->problems->pdata[i]);
}

void sync_describe(const struct sync *sync, GString *text, GString *problems)
{
	for (guint i = 0; i < sync->outcomes->len; i++)
		describe(sync->outcomes->pdata[i], sync->caller->dry_run, text, problems);
	if (sync->in_step)
		g_string_append_printf(text, "%d %s%s in step\n", sync->in_step,
				       sync->outcomes->len ? "other " : "",
				       sync->in_step == 1 ? "task is" : "tasks are");
}

static cJSON *outcome_json(const struct sync_outcome *outcome)
{
	const char *action = took_place(outcome) ? actions[outcome->action].name : "failed";
	cJSON *json = json_object("id", outcome->id, "action", action, "url", outcome->url, NULL);

	if (outcome->number)
		json_set_int(json, "number", outcome->number);
	json_set(json, "sent", fields_json(outcome->sent));
	json_set(json, "received", fields_json(outcome->received));
	json_set(json, "conflicts", cJSON_CreateArray());
	json_set(json, "problems", cJSON_CreateArray());
	for (enum synced_field field = 0; field < SYNCED_VALUE_COUNT; field++) {
		const char *lost = outcome->conflicts.lost[field];
		if (lost)
			json_push(json, "conflicts",
				  json_object("field", synced_field_names[field], "winner",
					      winner(outcome, field), "other", lost, NULL));
	}
	for (guint i = 0; i < outcome->problems->len; i++)
		json_push(json, "problems", cJSON_CreateString(outcome->problems->pdata[i]));
	return json;
}

cJSON *sync_json(const struct sync *sync)
{
	cJSON *json = json_object("repo", sync->repository->repo, NULL);

	json_set_bool(json, "dryRun", sync->caller->dry_run);
	json_set_int(json, "requests", sync->client->requests);
	json_set_int(json, "inStep", sync->in_step);
	json_set(json, "tasks", cJSON_CreateArray());
	for (guint i = 0; i < sync->outcomes->len; i++)
		json_push(json, "tasks", outcome_json(sync->outcomes->pdata[i]));
	return json;
}
