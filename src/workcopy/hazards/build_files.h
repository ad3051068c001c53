/* The files that say how a project is built. A build seldom notices that one of them changed. */
#pragma once

#include "workcopy/sources.h"

/* They are known by their usual names, or because a makefile in the checkout reads them. */
struct build_files *build_files_find(const char *root, const struct sources *sources);
void build_files_free(struct build_files *files);
AUTOPTR(BuildFiles, build_files, build_files_free)

bool build_files_have(const struct build_files *files, const char *path);
