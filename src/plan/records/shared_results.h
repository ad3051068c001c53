/*
 * Several threads of a process each read the same journal. A result never changes, so they share
 * one copy of it. Any thread may call this.
 */
#pragma once

#include "plan/records/json.h"

/* The result in a record. It lives at least as long as `arena`. */
const struct result *shared_result_read(const struct stored_record *stored, struct arena *arena);
