/* Reads what git says about two trees. The functions that ask it are in shadow_repo.h. */
#pragma once

#include "git/shadow_repo.h"

/* As git_parse_changes(), for an output with --numstat too. That of renames may follow. */
struct file_changes *git_parse_counted_changes(const GString *said);
