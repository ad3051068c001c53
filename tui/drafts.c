#include "tui/drafts.h"

#include "base/file.h"
#include "base/state_file.h"

#include <unistd.h>

struct drafts {
	char *folder;
	cJSON *by_key;
};

struct drafts *drafts_new(const struct workspace *workspace)
{
	struct drafts *drafts = g_new(struct drafts, 1);

	*drafts = (struct drafts){ workspace_path(workspace, "drafts"), cJSON_CreateObject() };

	g_auto(GStrv) names = file_list(drafts->folder);
	for (char **name = names; *name; name++) {
		g_autofree char *path = g_build_filename(drafts->folder, *name, NULL);
		g_autoptr(cJSON) draft = state_file_read_json(path);
		if (json_string(draft, "key") && json_string(draft, "text"))
			json_set_copy(drafts->by_key, json_string(draft, "key"), draft);
	}
	return drafts;
}

void drafts_free(struct drafts *drafts)
{
	cJSON_Delete(drafts->by_key);
	g_free(drafts->folder);
	g_free(drafts);
}

const cJSON *drafts_get(const struct app *app, const char *key)
{
	return json_get(app->drafts->by_key, key);
}

void drafts_put(struct app *app, const char *key, cJSON *draft)
{
	/* The key is hashed because it holds a task's id, which may be unsafe as a file name. */
	g_autofree char *path = g_strdup_printf("%s/%016" G_GINT64_MODIFIER "x.json",
						app->drafts->folder, text_hash(key, strlen(key)));
	g_autoptr(GError) error = NULL;

	if (draft) {
		json_set_string(draft, "key", key);
		if (!state_file_save_json(path, draft, FILE_CACHED, &error))
			app_say(app, TONE_ERROR, "the draft lasts only until you quit: %s",
				error->message);
	} else if (drafts_get(app, key)) {
		unlink(path);
	}
	json_set(app->drafts->by_key, key, draft);
}

void drafts_give_back(struct app *app, const char *key, const char *line)
{
	g_autofree char *text =
		g_strjoin(" ", line, json_string(drafts_get(app, key), "text"), NULL);

	drafts_put(app, key, json_object("text", text, NULL));
}
