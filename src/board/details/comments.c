#include "board/details/comments.h"

#include "base/clock.h"
#include "base/text.h"

static void comment_clear(void *data)
{
	struct comment *comment = data;

	g_free(comment->at);
	g_free(comment->by);
	g_free(comment->text);
}

static cJSON *stored_list(const struct task *task)
{
	cJSON *stored = json_parse(span_of(text_or(task->comments, "[]")), NULL);

	if (cJSON_IsArray(stored))
		return stored;

	cJSON *list = cJSON_CreateArray();
	cJSON_AddItemToArray(list, stored);
	return list;
}

/* An item of a shape that we do not know is shown as its JSON. */
static struct comment comment_of(const cJSON *item)
{
	g_autofree char *at = json_text(json_get(item, "at"));
	struct comment comment = {
		.at = at ? clock_normal(at) : NULL,
		.by = json_text(json_get(item, "by")),
		.text = json_text(cJSON_IsObject(item) ? json_get(item, "text") : item),
	};

	if (!comment.text)
		comment.text = json_print(item);
	return comment;
}

GArray *comments_read(const struct task *task)
{
	GArray *comments = g_array_new(FALSE, FALSE, sizeof(struct comment));
	g_autoptr(cJSON) list = stored_list(task);

	g_array_set_clear_func(comments, comment_clear);
	for (const cJSON *item = list->child; item; item = item->next) {
		const struct comment comment = comment_of(item);
		g_array_append_val(comments, comment);
	}
	return comments;
}

cJSON *comments_with_new(const struct task *task, const char *by, const char *text)
{
	g_autofree char *now = clock_format(clock_now());
	cJSON *list = stored_list(task);

	cJSON_AddItemToArray(list, json_object("at", now, "by", by, "text", text, NULL));
	return list;
}
