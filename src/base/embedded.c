#include "base/embedded.h"

#include "base/text.h"
#include "base/yamltree.h"

#include <pthread.h>

const char *embedded_text(const char *name)
{
	for (const struct embedded_file *file = embedded_files; file->name; file++)
		if (text_is(file->name, name))
			return file->text;
	g_error("data/%s is not compiled in", name);
	return NULL;
}

const cJSON *embedded_yaml(const char *name)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	static cJSON *parsed;
	g_autoptr(GError) error = NULL;

	pthread_mutex_lock(&lock);
	if (!parsed)
		parsed = cJSON_CreateObject();
	if (!json_has(parsed, name))
		json_set(parsed, name, yaml_read(span_of(embedded_text(name)), &error));
	const cJSON *tree = json_get(parsed, name);
	pthread_mutex_unlock(&lock);
	if (error)
		g_error("data/%s: %s", name, error->message);
	return tree;
}
