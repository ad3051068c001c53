/* Reads the rows of a CSV text one by one. libcsv is loaded on first use. */
#pragma once

#include "base/json_scan.h"

struct csv_rows;

/* `text` has LF line ends, and must outlive the result. Fails only if libcsv is missing. */
struct csv_rows *csv_rows_new(struct span text, char separator, GError **err);
void csv_rows_free(struct csv_rows *rows);
AUTOPTR(CsvRows, csv_rows, csv_rows_free)

/*
 * Returns the cells of the next row that has any text. They are valid until the next call. Returns
 * NULL at the end, and at a fault, which csv_rows_finish() then reports.
 */
const GPtrArray *csv_rows_next(struct csv_rows *rows);
bool csv_rows_finish(const struct csv_rows *rows, GError **err);
/* The line, from 1, on which the last row started. */
size_t csv_rows_line(const struct csv_rows *rows);
