/* What a project needs in order to build, by its lockfiles and the table in data/sandbox.yaml. */
#pragma once

#include "base/json.h"

/* The user's package caches that its commands use; some may be named twice, or not exist. */
char **project_caches(const char *root);
/* {setup?, copyIgnored?} */
cJSON *project_propose(const char *root);
