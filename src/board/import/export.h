/* Writes the board in the formats that import.h reads back. */
#pragma once

#include "board/board.h"

/* A comment that ends an exported line: "<!-- dshboard ID ORIGIN DEPENDENCY... -->". */
#define EXPORT_MARK "<!-- dshboard "
/* Stands for a space inside a tag or name, where a real one would end it. */
#define EXPORT_SPACE "\xc2\xa0"

/* Writes JSON in the shape of the store, with our own spellings and one task on each line. */
void export_json(GString *out, const struct board *board);
/* A heading for each column, and a checklist item for each task. */
void export_markdown(GString *out, const struct board *board);
/* How many tasks have fields that export_markdown() leaves out, apart from their times. */
size_t export_count_lossy_in_markdown(const struct board *board);

/* The fields that the comment after an item holds, as "due=JSON". The list ends with NULL. */
extern const char *const export_marked_fields[];
