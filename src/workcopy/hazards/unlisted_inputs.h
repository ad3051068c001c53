/*
 * Finds the files that go into an old output although its rule in a makefile does not list them.
 * make does not notice when one of them changes. These count:
 *
 * - what a recipe names, by itself, by a wildcard or by its folder;
 * - what the scripts of a rule name or import; and
 * - what a C source names in quotes, as in #include "table.c", unless the compiler lists that.
 *
 * A file counts too if make builds one of these from it, such as the library of another folder.
 */
#pragma once

#include "workcopy/sources.h"
#include "workcopy/survey.h"

/* Returns one of `paths` that is such a file, or NULL. */
const char *unlisted_inputs_find(const struct survey *survey, const struct sources *sources,
				 const GPtrArray *paths);
