/* What a project has written down for those who work on it: AGENTS.md, or else CLAUDE.md. */
#pragma once

#include "git/shadow_repo.h"

#define PROJECT_NOTES_BYTES 8000

struct notes_source {
	const struct shadow_repo *repo;
	const char *tree;
	int files; /* a folder with that tree's files; git is asked only for those that are there */
	const char *const *secrets; /* are masked before the notes are cut */
};

/*
 * The notes in `folder`, which is "." for the root, or NULL; the caller frees. They are followed by
 * the files that they import as "@PATH", and each file is named. Nothing outside the tree is read.
 */
char *project_notes_read(const struct notes_source *source, const char *folder, size_t limit);
