/*
 * Takes a command's output as it comes, and makes it text for a model: valid UTF-8 with line feeds,
 * no escape sequences, and placeholders for secrets. It keeps an excerpt, and can save all of it.
 */
#pragma once

#include "base/json_scan.h"

#define CAPTURE_NO_FILE (-1)

struct capture;

/* `secrets` must outlive it. `limit` is that of excerpt_new(). It takes `file`, and appends to it.
 */
struct capture *capture_new(const char *const *secrets, size_t limit, int file);
void capture_free(struct capture *capture);
AUTOPTR(Capture, capture, capture_free)

void capture_add(struct capture *capture, struct span bytes);
/* Call this when no more comes. It writes what was held back as the possible start of a secret. */
void capture_end(struct capture *capture);
/* Adds a line of our own. */
void capture_remark(struct capture *capture, const char *line);

/* How many bytes have come. */
gint64 capture_size(const struct capture *capture);
/* The errno of the first write to the file that failed, or 0. */
int capture_failure(const struct capture *capture);

struct captured {
	GString *text; /* the caller frees it */
	bool is_whole;
};
/* Returns the excerpt of what has come so far, once. What comes later only goes to the file. */
struct captured capture_take(struct capture *capture);
