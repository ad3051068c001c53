#include "forge/conflicts.h"

#include "base/text.h"
#include "forge/state_files.h"

/* Each task has a file here, with a line of JSON for each merge that had conflicts. */
#define FOLDER "conflicts/"

bool conflicts_add(const struct workspace *workspace, const char *key,
		   const struct conflict_values *values, GError **err)
{
	if (conflict_values_empty(values))
		return true;

	g_autoptr(cJSON) json = cJSON_CreateObject();
	for (enum synced_field field = 0; field < SYNCED_VALUE_COUNT; field++)
		if (values->lost[field])
			json_set_string(json, synced_field_names[field], values->lost[field]);

	g_autofree char *path = sync_state_path(workspace, FOLDER, key);
	g_autofree char *line = json_print(json);
	autofd int fd = file_open_log(path, err);
	if (fd < 0)
		return false;
	return file_append_line(fd, span_of(line), FILE_DURABLE, err);
}

cJSON *conflicts_last(const struct workspace *workspace, const char *key, const char *field)
{
	g_autofree char *path = sync_state_path(workspace, FOLDER, key);
	g_autoptr(GBytes) bytes = file_read(path, STORE_MAX_SIZE, NULL);

	if (!bytes)
		return NULL;
	g_auto(GStrv) lines = text_split(span_of_bytes(bytes).start, "\n");
	for (guint i = g_strv_length(lines); i > 0; i--) {
		g_autoptr(cJSON) values = json_parse(span_of(lines[i - 1]), NULL);
		if (!values)
			continue;
		if (!field)
			return g_steal_pointer(&values);
		if (json_has(values, field))
			return json_object(field, json_string(values, field), NULL);
	}
	return NULL;
}
