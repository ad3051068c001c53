#include "board/import/json_items.h"

#include "board/import/import.h"

struct json_items json_items_of(struct span text)
{
	struct json_items items = { text, scan_of(text) };

	items.is_list = scan_peek(&items.scan) == '[' && scan_enter(&items.scan, '[');
	return items;
}

static bool has_item(struct json_items *items)
{
	if (items->is_list)
		return scan_item(&items->scan);
	/* Old versions of Taskwarrior put commas between the objects even without a list. */
	if (scan_peek(&items->scan) == ',')
		items->scan.at++;
	return scan_peek(&items->scan) != '\0';
}

bool json_items_next(struct json_items *items)
{
	if (!has_item(items))
		return false;
	items->item = scan_value(&items->scan);
	return items->item.start != NULL;
}

bool json_items_finish(struct json_items *items, GError **err)
{
	return scan_finish(&items->scan, items->text, err);
}

size_t json_items_count(struct span text)
{
	struct json_items items = json_items_of(text);
	size_t count = 0;

	while (json_items_next(&items))
		count++;
	return count;
}

bool json_items_check_count(struct span text, GError **err)
{
	size_t braces = 0;

	/* Each task opens a brace, and counting those is far quicker than reading the items. */
	for (const char *p = text.start; (p = memchr(p, '{', (size_t)(span_end(text) - p))); p++)
		braces++;
	if (braces <= IMPORT_MAX_TASKS)
		return true;
	return import_check_count(json_items_count(text), err);
}
