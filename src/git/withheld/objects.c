#include "git/withheld/objects.h"

#include "base/file.h"
#include "base/text.h"

#define BATCH_BYTES (8 << 20)

GArray *objects_parse(GString *listing)
{
	GArray *objects = g_array_new(FALSE, FALSE, sizeof(struct listed_object));
	char *rest = listing->str;

	for (char *line; (line = strsep(&rest, "\n"));) {
		const char *id = strsep(&line, " ");
		const struct listed_object object = { id, line };
		if (*id)
			g_array_append_val(objects, object);
	}
	return objects;
}

static GString *ask_about(struct git git, const char *format, const GPtrArray *objects, guint first,
			  guint end, GError **err)
{
	g_autoptr(GString) ids = g_string_new(NULL);

	for (guint i = first; i < end; i++) {
		const struct listed_object *object = objects->pdata[i];
		g_string_append(ids, object->id);
		g_string_append_c(ids, '\n');
	}
	git.input = span_of_string(ids);
	return git_run(&git, err, "cat-file", "--buffer", format, NULL);
}

bool objects_describe(const struct git *git, GPtrArray *objects, GError **err)
{
	if (objects->len == 0)
		return true;

	g_autoptr(GString) said = ask_about(*git, "--batch-check=%(objecttype) %(objectsize)",
					    objects, 0, objects->len, err);
	if (!said)
		return false;

	char *rest = said->str;
	for (guint i = 0; i < objects->len; i++) {
		struct listed_object *object = objects->pdata[i];
		char *line = strsep(&rest, "\n");
		const char *type = strsep(&line, " ");
		if (!line)
			return fail(err, ERR_FAILED, "git did not describe each object");
		if (text_is(type, "blob"))
			object->type = OBJECT_BLOB;
		if (text_is(type, "tree"))
			object->type = OBJECT_TREE;
		object->size = g_ascii_strtoull(line, NULL, 10);
	}
	return true;
}

static bool read_batch(struct object_reader *reader, GError **err)
{
	size_t bytes = 0;

	while (reader->first_unread < reader->objects->len && bytes < BATCH_BYTES) {
		const struct listed_object *object = reader->objects->pdata[reader->first_unread++];
		bytes += object->size;
	}
	git_ok(reader->batch);
	reader->offset = 0;
	/* With an empty format, each content has only a line feed before it and one after it. */
	reader->batch = ask_about(*reader->git, "--batch=", reader->objects, reader->next,
				  reader->first_unread, err);
	return reader->batch != NULL;
}

bool object_reader_next(struct object_reader *reader, struct span *content, GError **err)
{
	if (reader->next == reader->first_unread && !read_batch(reader, err))
		return false;

	const struct listed_object *object = reader->objects->pdata[reader->next++];
	const size_t start = reader->offset + 1;
	reader->offset = start + object->size + 1;
	if (reader->offset > reader->batch->len || reader->batch->str[start - 1] != '\n')
		return fail(err, ERR_FAILED, "git cannot read the object %s", object->id);
	*content = (struct span){ reader->batch->str + start, object->size };
	return true;
}

void object_reader_clear(struct object_reader *reader)
{
	git_ok(g_steal_pointer(&reader->batch));
}
