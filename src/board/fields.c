#include "board/fields.h"

#include "base/net/network.h"
#include "base/text.h"
#include "board/task.h"

const struct task_field task_fields[] = {
	{ "id", FIELD_LINE },
	{ "key", FIELD_LINE },
	{ "createdAt", FIELD_LINE },
	{ "title", FIELD_LINE, "title", .unset = "none", .shown_apart = true,
	  .always_stored = true },
	{ "status", FIELD_LINE, .always_stored = true, .outside_plans = true,
	  .option = { "status", "STATUS", "The column", .place = 2, 's', status_names } },
	{ "priority", FIELD_LINE, .always_stored = true,
	  .option = { "priority", "PRIORITY", "P0 is the most urgent", .place = 3, 'p',
		      priority_names } },
	{ "tags", FIELD_LIST, .always_stored = true, .outside_plans = true,
	  .option = { "tag", "TAG", "Tags", .place = 4, 't' } },
	{ "assignee", FIELD_LINE, .always_stored = true, .outside_plans = true,
	  .option = { "assignee", "NAME", "Who has it", .place = 5 } },
	{ "due", FIELD_LINE, .outside_plans = true,
	  .option = { "due", "DAY", "Such as 2027-03-05, friday or +3d", .place = 5 } },
	{ "defer", FIELD_LINE, .outside_plans = true,
	  .option = { "defer", "DAY", "It is not ready before this day", .place = 5 } },
	{ "parent", FIELD_LINE, .outside_plans = true,
	  .option = { "parent", "ID", "The task that it is a subtask of", .place = 5 } },
	{ "comments", FIELD_OBJECT, .outside_plans = true },
	{ "dependsOn", FIELD_LIST, "after", STYLE_IDS, .unset = "nothing",
	  .option = { "after", "ID", "Tasks that must be done first", .place = 6 } },
	{ "waitsFor", FIELD_LIST, "waits for", STYLE_IDS },
	{ "prompt", FIELD_PROSE, "prompt", .unset = "the card's title and notes",
	  .option = { "prompt", "TEXT", "Its worker's task", .place = 11 } },
	{ "goal", FIELD_BLOCK },
	{ "notes", FIELD_PROSE, "notes", .always_stored = true,
	  .option = { "notes", "TEXT", "Markdown notes", .place = 1 } },
	{ "run", FIELD_BLOCK, "runs", STYLE_COMMAND, .unset = "no command; a worker does it",
	  .option = { "run", "CMD", "A command to run instead of a worker", .place = 12 } },
	{ "readOnly", FIELD_FLAG,
	  .option = { "read-only", NULL, "Its worker changes nothing", .place = 16 } },
	{ "writeScopes", FIELD_LIST, "writes", STYLE_PATHS, .unset = "nothing",
	  .option = { "write", "GLOB", "Paths that its worker may change", .place = 7 } },
	{ "boundary", FIELD_BLOCK, "boundary", .unset = "none",
	  .option = { "boundary", "TEXT", "What its worker must keep to", .place = 14 } },
	{ "inputs", FIELD_BLOCK, "inputs" },
	{ "deliverables", FIELD_BLOCK, "delivers" },
	{ "acceptance", FIELD_LIST, "criteria", .unset = "none",
	  .option = { "criterion", "TEXT", "What the result must meet", .place = 9 } },
	{ "verify", FIELD_LIST, "verify", STYLE_COMMAND, .unset = "no commands",
	  .option = { "verify", "CMD", "Commands that must succeed on the result", .place = 8 } },
	{ "rules", FIELD_LIST, "rules", STYLE_IDS, .unset = "those of levels 1 and 2",
	  .option = { "rule", "RULE", "Rules of level 3 and 4", .place = 15 } },
	{ "kbLevels", FIELD_LIST, "levels", STYLE_IDS },
	{ "role", FIELD_LINE, "role", .unset = "none", .shown_apart = true,
	  .option = { "role", "ROLE", "Its worker's role", .place = 13 } },
	{ "worker", FIELD_LINE, "worker", STYLE_NAME, .unset = "the default",
	  .option = { "worker", "NAME", "The model or agent that does it", .place = 10 } },
	{ "contextBudget", FIELD_NUMBER, "budget", .unset = "the model's default",
	  .option = { "budget", "TOKENS", "The most that one request may cost; 0 for the default",
		      .place = 18 } },
	{ "outputReserveTokens", FIELD_NUMBER, "answer" },
	{ "safetyReserveTokens", FIELD_NUMBER, "margin" },
	{ "network", FIELD_HOSTS, "network", STYLE_NETWORK, .unset = "none", .shown_apart = true,
	  .option = { "network", NULL, "Its commands have the host's network", .place = 17 } },
	{ "services", FIELD_PORTS, "services", STYLE_NETWORK, .unset = "none", .shown_apart = true,
	  .option = { "service", "PORT", "Ports of this machine that its commands reach",
		      .place = 17 } },
	{ "tries", FIELD_NUMBER, "tries", .unset = "one",
	  .option = { "tries", "N",
		      "How many times it is done, for the best result to be taken" } },
	{ "taskPackage", FIELD_OBJECT },
	{ 0 },
};

const struct task_field *field_find(const char *name)
{
	for (const struct task_field *field = task_fields; field->name; field++)
		if (text_is(field->name, name))
			return field;
	return NULL;
}

cJSON *field_check_network(const struct task_field *field, const cJSON *value, GError **err)
{
	if (field->kind == FIELD_HOSTS)
		return network_check_hosts(value, err);
	return network_check_services(value, err);
}

bool field_is_network(const struct task_field *field)
{
	return field->kind == FIELD_HOSTS || field->kind == FIELD_PORTS;
}

bool field_is_text(const struct task_field *field)
{
	return field->kind == FIELD_LINE || field->kind == FIELD_BLOCK ||
	       field->kind == FIELD_PROSE;
}
