/*
 * Finds the secrets among the ignored files of the checkout. A build folder has too many files to
 * read for each copy, so the state folder remembers which of them held no secret.
 */
#pragma once

#include "board/workspace.h"

#include <sys/stat.h>

struct secret_scan;

struct secret_scan *secret_scan_new(const struct workspace *workspace);
/* Whether the file or folder at `path`, from the workspace, is a secret. `st` is its status. */
bool secret_scan_finds(struct secret_scan *scan, const char *path, const struct stat *st);
/* Remembers the files that this scan found harmless, in place of all earlier ones. */
void secret_scan_save(const struct secret_scan *scan);
void secret_scan_free(struct secret_scan *scan);
AUTOPTR(SecretScan, secret_scan, secret_scan_free)
