/* Keeps a board's rows in blocks. A fork shares each block until one of its rows changes. */
#include "board/rows.h"

static struct row_block *block_new(void)
{
	struct row_block *block = g_new(struct row_block, 1);

	atomic_init(&block->refs, 1);
	block->count = 0;
	return block;
}

static void block_unref(void *data)
{
	struct row_block *block = data;

	if (atomic_fetch_sub(&block->refs, 1) > 1)
		return;
	for (guint i = 0; i < block->count; i++)
		if (block->rows[i].task)
			task_unref(block->rows[i].task);
	g_free(block);
}

/* Another thread may be parsing a row's task, so the rows are not copied as plain bytes. */
static struct row_block *block_copy(const struct row_block *block)
{
	struct row_block *copy = block_new();

	for (; copy->count < block->count; copy->count++) {
		const struct row *row = &block->rows[copy->count];
		copy->rows[copy->count] = (struct row){
			.text = row->text,
			.summary = row->summary,
			.gap = row->gap,
			.task = task_ref(row->task),
			.before = row->before,
			.outline = row->outline,
		};
	}
	return copy;
}

static struct row_block *own_block(struct board *board, size_t place)
{
	struct row_block *block = board->blocks->pdata[place];

	if (atomic_load(&block->refs) > 1) {
		board->blocks->pdata[place] = block_copy(block);
		block_unref(block);
	}
	return board->blocks->pdata[place];
}

GPtrArray *row_blocks_new(void)
{
	return g_ptr_array_new_with_free_func(block_unref);
}

void rows_share(struct board *fork, const struct board *board)
{
	for (guint i = 0; i < board->blocks->len; i++) {
		struct row_block *block = board->blocks->pdata[i];
		atomic_fetch_add(&block->refs, 1);
		g_ptr_array_add(fork->blocks, block);
	}
	fork->row_count = board->row_count;
}

struct row *row_to_change(struct board *board, size_t row)
{
	return &own_block(board, row / ROWS_IN_BLOCK)->rows[row % ROWS_IN_BLOCK];
}

struct row *rows_append(struct board *board)
{
	if (board->row_count % ROWS_IN_BLOCK == 0)
		g_ptr_array_add(board->blocks, block_new());

	struct row_block *block = own_block(board, board->blocks->len - 1);
	struct row *row = &block->rows[block->count++];
	board->row_count++;
	*row = (struct row){ 0 };
	return row;
}
