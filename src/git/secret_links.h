/*
 * Finds out whether a file is a hard link to a secret. Its other names are looked for in the
 * workspace, ignored files included, and among the dotfiles of the home folder. That search is made
 * once, when the first file with several names is asked about.
 */
#pragma once

#include "base/error.h"

#include <sys/stat.h>

struct secret_links;

/* `root` is the workspace's path, which must outlive the result. */
struct secret_links *secret_links_new(const char *root);
/* `st` is the status of the file. */
bool secret_links_include(struct secret_links *links, const struct stat *st);
/* Whether the file `path`, from the open workspace `root`, is a secret under another name. */
bool secret_links_lead_from(struct secret_links *links, int root, const char *path);
void secret_links_free(struct secret_links *links);
AUTOPTR(SecretLinks, secret_links, secret_links_free)
