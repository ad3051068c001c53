/* Reads blobs of the shadow repository one after another, without holding any in memory. */
#pragma once

#include "base/file.h"
#include "git/shadow_repo.h"

struct blob_reader;

/* Returns once git has answered, so that a git which cannot run is found before any work begins. */
struct blob_reader *blob_reader_new(const struct shadow_repo *repo, GError **err);
void blob_reader_free(struct blob_reader *reader);
AUTOPTR(BlobReader, blob_reader, blob_reader_free)

/* False if there is no such blob. Otherwise read all of `content`, and then call the next. */
bool blob_reader_begin(struct blob_reader *reader, const char *blob, struct file_stream *content);
/* False if git found the blob damaged, so that what was read must not be used. */
bool blob_reader_end(struct blob_reader *reader);
