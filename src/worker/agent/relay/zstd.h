/* Unpacks the requests of Codex, which compresses them when it has a login. */
#pragma once

#include "base/json_scan.h"

/* Fails if the result would pass `limit` bytes. The caller unrefs it, and a NUL follows it. */
GBytes *zstd_unpack(struct span packed, size_t limit, GError **err);
