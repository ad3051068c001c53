/* Offers the tools of call.h to the model in Chat, and starts a scheduler that has them. */
#include "base/file.h"
#include "base/state_file.h"
#include "base/text.h"
#include "model/message.h"
#include "ops/tools/call.h"
#include "run/chat/chat.h"
#include "scheduler/scheduler.h"

#include <pthread.h>

/* A conversation may go on in another process, so the revisions that it saw are kept in a file. */
static GHashTable *read_shown(const char *path)
{
	GHashTable *shown = tool_shown_new();
	g_autoptr(cJSON) revs = state_file_read_json(path);

	if (!cJSON_IsObject(revs))
		return shown;
	for (const cJSON *rev = revs->child; rev; rev = rev->next)
		g_hash_table_insert(shown, g_strdup(rev->string), json_text(rev));
	return shown;
}

static bool save_shown(const char *path, GHashTable *shown, GError **err)
{
	g_autoptr(cJSON) revs = cJSON_CreateObject();
	GHashTableIter each;
	void *id, *rev;

	for (g_hash_table_iter_init(&each, shown); g_hash_table_iter_next(&each, &id, &rev);)
		cJSON_AddStringToObject(revs, id, rev);
	return state_file_save_json(path, revs, FILE_CACHED, err);
}

static char *call(const struct toolbox *toolbox, const struct worker_context *work,
		  const char *name, const cJSON *arguments)
{
	const guint64 hash = text_hash(work->conversation_path, strlen(work->conversation_path));
	g_autofree char *conversation = g_strdup_printf("chat-%016" G_GINT64_MODIFIER "x", hash);
	/* A session with an id starts no scheduler. It relies on the one that runs this call. */
	const struct session session = { (struct workspace *)work->workspace, ACTOR_MODEL, CHAT_ID,
					 .cancel = work->cancel, .conversation = conversation };
	g_autofree char *path = g_strconcat(work->conversation_path, ".shown", NULL);
	g_autoptr(GHashTable) shown = read_shown(path);
	g_autoptr(GError) error = NULL;
	char *result = tool_call(tool_find(name, TOOLS_ALL), &session, shown, arguments, &error);

	(void)toolbox;
	if (result && g_hash_table_size(shown))
		save_shown(path, shown, &error);
	if (!error)
		return result;
	log_print(work->log, LOG_ERROR, "%s", error->message);
	if (result)
		return result;
	return g_strconcat("error: ", error->message, NULL);
}

static struct toolbox toolbox = { .call = call };

static void define_tools(void)
{
	g_autoptr(cJSON) definitions = tool_definitions(TOOLS_ALL);
	GPtrArray *tools = tool_list_new();
	const cJSON *tool;

	cJSON_ArrayForEach(tool, definitions)
		tool_list_add(tools, json_string(tool, "name"), json_string(tool, "description"),
			      json_get(tool, "inputSchema"));
	toolbox.tools = tools;
}

struct scheduler *op_start_scheduler(const struct workspace *workspace, const char *only,
				     GError **err)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, define_tools);
	return scheduler_start(workspace, &(struct scheduler_options){ only, &toolbox }, err);
}
