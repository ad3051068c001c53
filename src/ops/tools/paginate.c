#include "ops/tools/paginate.h"

#include "base/text.h"

#define FRAME 80	 /* bytes for a page's own members */
#define SHORTEST_CUT 32	 /* bytes of a text, which leaves ids and revs whole */
#define BYTES_AN_ITEM 16 /* a list is cut as if its items had this size */

static size_t size_of(const cJSON *value)
{
	g_autofree char *printed = json_print(value);

	return strlen(printed);
}

static void cut_list(cJSON *list, int most)
{
	const int extra = cJSON_GetArraySize(list) - most;
	cJSON *last = cJSON_GetArrayItem(list, most - 1);

	if (extra <= 0)
		return;
	while (last->next)
		cJSON_Delete(cJSON_DetachItemViaPointer(list, last->next));
	if (cJSON_IsArray(list))
		cJSON_AddItemToArray(list, cJSON_CreateString("…"));
	else
		json_set_string(list, "…", "…");
}

static void cut(cJSON *value, size_t most)
{
	if (cJSON_IsString(value) && strlen(value->valuestring) > most) {
		g_autofree char *shorter = text_cut(value->valuestring, most);
		cJSON_SetValuestring(value, shorter);
	}
	if (value->child)
		cut_list(value, (int)(cJSON_IsArray(value) ? most / BYTES_AN_ITEM : most));
	for (cJSON *item = value->child; item; item = item->next)
		cut(item, most);
}

void page_fit(cJSON *reply, size_t room)
{
	for (size_t most = room; most >= SHORTEST_CUT && size_of(reply) > room; most = most * 2 / 3)
		cut(reply, most);
}

/* What is paged gets at least half of the room. */
static size_t room_left(cJSON *reply, const struct reply_page *page)
{
	page_fit(reply, page->room / 2);
	return page->room - MIN(size_of(reply) + FRAME, page->room);
}

guint page_list(cJSON *reply, const char *name, const GPtrArray *items,
		cJSON *(*brief)(const void *item), const struct reply_page *page)
{
	const guint first = (guint)MIN(page->offset, items->len);
	size_t left = room_left(reply, page);
	cJSON *list = cJSON_CreateArray();
	guint count = 0;

	for (; first + count < items->len && (!page->limit || count < page->limit); count++) {
		g_autoptr(cJSON) item = brief(items->pdata[first + count]);
		if (!count)
			page_fit(item, left);
		const size_t size = size_of(item) + 1;
		if (count && size > left)
			break;
		left -= MIN(size, left);
		cJSON_AddItemToArray(list, g_steal_pointer(&item));
	}
	json_set_int(reply, "total", items->len);
	if (first + count < items->len)
		json_set_int(reply, "nextOffset", first + count);
	json_set(reply, name, list);
	return count;
}

void page_text(cJSON *reply, const char *name, const char *text, const struct reply_page *page)
{
	const size_t len = strlen(text), from = text_prefix(text, len, (size_t)page->offset);
	const size_t left = MAX(room_left(reply, page), SHORTEST_CUT);

	/* Escapes make a text longer in JSON. */
	for (size_t most = left;; most = most * 3 / 4) {
		const size_t taken = text_prefix(text + from, len - from, most);
		g_autofree char *part = g_strndup(text + from, taken);
		json_set_string(reply, name, part);
		if (size_of(json_get(reply, name)) > left + 2)
			continue;
		if (from + taken < len)
			json_set_int(reply, "nextOffset", (gint64)(from + taken));
		return;
	}
}
