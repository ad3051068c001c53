/* Implements edit_place(): the order of the tasks in a column. */
#include "board/edit.h"

#include "base/text.h"
#include "board/query.h"

/* Spaces a column's orders evenly, with a gap before `index`. Returns the gap's order. */
static double space_evenly(struct board *board, const GPtrArray *column, guint index)
{
	for (guint i = 0; i < column->len; i++) {
		g_autoptr(cJSON) fields = cJSON_CreateObject();
		g_autofree char *id = g_strdup(((const struct task *)column->pdata[i])->id);
		const gint64 slot = i < index ? i + 1 : i + 2;
		json_set_int(fields, "order", slot * EDIT_ORDER_STEP);
		edit_store(board, id, fields);
	}
	return ((double)index + 1) * EDIT_ORDER_STEP;
}

static double order_before(struct board *board, const struct task *moved, const struct task *next)
{
	g_autoptr(GPtrArray) column = query_run(
		&(struct query){ .statuses = 1U << next->status, .as_stored = true }, board);
	guint index = 0;

	g_ptr_array_remove(column, (struct task *)moved);
	g_ptr_array_find(column, next, &index);
	const double high = next->order;
	double low = high - 2 * EDIT_ORDER_STEP;
	if (index > 0) {
		const struct task *previous = column->pdata[index - 1];
		low = previous->order;
	}
	const double middle = low + (high - low) / 2;
	const bool has_room = middle - low > 1e-6 && high - middle > 1e-6;
	if (has_room)
		return middle;
	return space_evenly(board, column, index);
}

bool edit_place(struct board *board, const char *id, enum status status, const char *before,
		GError **err)
{
	const struct task *task = board_require(board, id, err);
	const struct task *next = NULL;

	if (!task)
		return false;
	if (before) {
		next = board_require(board, before, err);
		if (!next)
			return false;
		if (next->status != status)
			return fail(err, ERR_CONFLICT, "%s is not in %s", next->id,
				    status_titles[status]);
		if (next == task)
			return true;
	}

	g_autoptr(cJSON) fields = json_object("status", status_names[status], NULL);
	double order = board_last_order(board) + EDIT_ORDER_STEP;
	if (next)
		order = order_before(board, task, next);
	json_set(fields, "order", cJSON_CreateNumber(order));
	return edit_change(board, id, fields, err) != NULL;
}
