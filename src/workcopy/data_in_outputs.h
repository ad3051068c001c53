/*
 * What looks like data or private notes inside a folder of outputs. Builds make such files too, so
 * these are passed over: what is deep in a build tool's own folders, and what has the name of one
 * of the project's files or folders and so is probably made from it.
 */
#pragma once

#include "git/shadow_repo.h"

#include <fts.h>

struct data_finder;

struct data_finder *data_finder_new(const struct shadow_repo *repo);
void data_finder_free(struct data_finder *finder);
AUTOPTR(DataFinder, data_finder, data_finder_free)

struct found_data {
	char *kind; /* what a person would approve to let it in; NULL if it is no data. Free it. */
	bool is_private;
};

/* `entry` is from a walk that started at the ignored `folder`. */
struct found_data data_finder_judge(struct data_finder *finder, const char *folder,
				    const FTSENT *entry);
/* Whether nothing at or below this entry can be data. */
bool data_finder_passes_over(const FTSENT *entry);
