#include "base/state_file.h"

#define MAX_SIZE G_MAXINT /* bytes */

GString *state_file_read(const char *path)
{
	g_autoptr(GBytes) bytes = file_read(path, MAX_SIZE, NULL);

	if (!bytes)
		return g_string_new(NULL);

	const struct span content = span_of_bytes(bytes);
	return g_string_new_len(content.start, (gssize)content.len);
}

cJSON *state_file_read_json(const char *path)
{
	g_autoptr(GBytes) bytes = file_read(path, MAX_SIZE, NULL);

	if (!bytes)
		return NULL;
	return json_parse(span_of_bytes(bytes), NULL);
}

bool state_file_save_json(const char *path, const cJSON *json, enum durability durability,
			  GError **err)
{
	g_autofree char *text = json_print(json);

	return file_save(path, span_of(text), durability, err);
}
