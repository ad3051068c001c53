/* The title and the body of a pull request. The caller frees both. */
#pragma once

#include "plan/pull/job_pull.h"

char *pull_title(const struct run *run, const struct pull *pull);
/*
 * The goal, and each task's criteria and checks. What people and models wrote is in code blocks, so
 * it mentions nobody, loads no image and runs no quick action. `secrets` are masked.
 */
char *pull_body(const struct run *run, const struct pull *pull, const char *const *secrets);
