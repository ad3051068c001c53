/* What a project needs in order to build, by its lockfiles and the table in data/sandbox.yaml. */
#pragma once

#include "base/copy_setup.h"

/* The user's package caches that its commands use; some may be named twice, or not exist. */
char **project_caches(const char *root);
/* Proposes to copy the dependencies that are installed, and to install the others. */
struct copy_setup project_propose_setup(const char *root);
