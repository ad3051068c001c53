#include "worker/toolbox.h"

#include "base/mask.h"
#include "base/text.h"
#include "model/message.h"

#define SHOWN_SUBJECT 200

void tool_log_call(struct worker_context *work, const char *verb, const char *subject)
{
	g_autofree char *safe = mask_copy_for_person(work->secrets, subject);
	g_autofree char *cut = text_cut(safe, SHOWN_SUBJECT);
	g_autofree char *line = g_strjoin(" ", verb, cut, NULL);

	work->hooks->activity(work, line);
	log_print(work->log, LOG_CALL, "%s", line);
}

/*
 * Only a file's content has its placeholders turned back. In a command, the shell would read the
 * value as syntax, and other users could see it among the arguments.
 */
bool tool_check_no_placeholder(const char *name, const cJSON *arguments, GError **err)
{
	g_autofree char *printed = json_print(arguments);
	const struct span found = mask_find_placeholder(span_of(printed));

	if (!found.start)
		return true;
	return fail(
		err, ERR_FAILED,
		"%.*s stands for a secret, so %s was not run. Only write_file and edit_file put "
		"the value back",
		(int)found.len, found.start, name);
}

/* As "name: value, name: value". The caller frees. */
static char *describe_arguments(const cJSON *args)
{
	const cJSON *arg;

	if (!cJSON_IsObject(args))
		return g_strdup("");

	GString *words = g_string_new(NULL);
	cJSON_ArrayForEach(arg, args) {
		g_auto(GStrv) texts = json_texts(arg);
		g_autofree char *value = g_strjoinv(" ", texts);
		if (words->len)
			g_string_append(words, ", ");
		g_string_append_printf(words, "%s: %s", arg->string, value);
	}
	return g_string_free(words, FALSE);
}

bool toolbox_has(const struct toolbox *toolbox, const char *name)
{
	for (guint i = 0; toolbox && i < toolbox->tools->len; i++) {
		const struct tool_definition *tool = toolbox->tools->pdata[i];
		if (text_is(tool->name, name))
			return true;
	}
	return false;
}

char *toolbox_run(struct worker_context *work, const char *name, const cJSON *arguments,
		  GError **err)
{
	g_autofree char *described = describe_arguments(arguments);

	tool_log_call(work, name, described);
	if (!tool_check_no_placeholder(name, arguments, err))
		return NULL;
	return work->toolbox->call(work->toolbox, work, name, arguments);
}
