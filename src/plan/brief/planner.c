#include "plan/brief/planner.h"

#include "base/text.h"
#include "plan/brief/writer.h"

#define MAX_RULE 200 /* bytes */

static void write_workers(struct brief_writer *writer, const struct planner_brief *input)
{
	for (const char *const *line = input->workers; *line; line++)
		brief_write_line(writer, "- ", *line);
	if (input->config->sandbox)
		brief_write_line(writer, "- ",
				 "A read-only task can run commands too, in a copy that is thrown "
				 "away.");
	else
		brief_write_line(writer, "- ",
				 "The sandbox is off, so a model in a read-only task cannot run "
				 "commands. Use \"run\" or \"verify\" for them.");
}

static void write_checks(struct brief_writer *writer, const struct planner_brief *input)
{
	const char *lead =
		"These run on every writer's result, so do not repeat them in \"verify\" "
		"or add a task for them:";

	if (!*input->checks)
		lead = "The project has none, so give each writer its own \"verify\".";
	else if (input->checks_are_proposed)
		lead = "These were found in the project, but run only if the person agrees. Put "
		       "those that matter in a writer's \"verify\":";
	brief_write_line(writer, "", lead);
	for (const char *const *check = input->checks; *check; check++)
		brief_write_line(writer, "- ", *check);
}

static void write_limits(struct brief_writer *writer, const struct planner_brief *input)
{
	const gint64 most =
		json_int(input->spec->json, "maxWorkers", config_worker_cap(input->config));
	const char *reviewer = "";
	const cJSON *rule;

	if (input->config->require_review)
		reviewer = ", of which the last is a reviewer that depends on the others";
	g_autofree char *limit =
		g_strdup_printf("At most %d tasks that need a model%s.", (int)most, reviewer);
	brief_write_line(writer, "- ", limit);
	cJSON_ArrayForEach(rule, input->board_rules) {
		g_autofree char *text = text_cut(json_string(rule, "text"), MAX_RULE);
		const gint64 level = json_int(rule, "level", 0);
		const char *id = json_string(rule, "id");
		if (level <= 1 || !json_bool(rule, "enabled", true))
			continue;
		if (level == 2)
			g_string_append_printf(writer->out, "- Every task is told (%s): %s\n", id,
					       text);
		else
			g_string_append_printf(writer->out, "- A task may select rule %s: %s\n", id,
					       text);
	}
}

char *planner_brief_text(const struct planner_brief *input)
{
	struct brief_writer writer = { g_string_new(NULL), "PROJECT NOTES" };

	brief_write_line(&writer, "", input->project_notes);
	writer.heading = "WORKERS";
	write_workers(&writer, input);
	writer.heading = "THE PROJECT'S CHECKS";
	write_checks(&writer, input);
	writer.heading = "CONVERSATION";
	brief_write_line(&writer,
			 "The goal comes from this chat. No worker sees it, so put what they need "
			 "of it in their prompts.\n",
			 json_string(input->spec->json, "conversation"));
	writer.heading = "GOAL";
	brief_write_line(&writer, "", input->spec->prompt);
	writer.heading = "LIMITS";
	write_limits(&writer, input);
	return g_string_free(writer.out, FALSE);
}
