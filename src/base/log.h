/*
 * A job's stream: an append-only file of all that it said and did, over all its rounds.
 *
 * Each line is one letter for its kind, then the bytes as they came. A line of more than
 * STREAM_LINE bytes goes on in further lines whose letter is a capital, so a reader can start
 * anywhere and never needs much memory. The last line has no line feed while it grows. The bytes
 * are untrusted: clean them to show them.
 *
 * For the same reason, text that an earlier line has put inside a code fence or a block of JSON
 * is stored as a kind of its own.
 */
#pragma once

#include "base/json_scan.h"

#include <sys/types.h>

#define STREAM_LINE 4000
#define STREAM_BLOCK_BYTES 48000 /* after this many, the rest of a block is plain text */

enum stream_kind {
	STREAM_TEXT = 't',
	STREAM_FENCED = 'f', /* text after the line that opens a code fence, until it is closed */
	STREAM_BLOCK = 'b',  /* the same for a report or a plan */
	STREAM_REASONING = 'r',
	STREAM_CALL = 'c',    /* a tool call */
	STREAM_COMMAND = 's', /* a shell command */
	STREAM_OUTPUT = 'o',  /* of either */
	STREAM_NOTE = 'u',    /* said to the worker */
	STREAM_NOTICE = 'n',  /* ours */
	STREAM_ERROR = 'e',   /* ours */
};

/* What goes before a line of this kind in plain text, such as "$ ". */
const char *stream_lead(enum stream_kind kind);

bool stream_is_fence(const char *line);
/* Where in a line the tag is that opens a report or a plan, or NULL. */
const char *stream_block_in(const char *line);

struct stream;

/* `secrets` must outlive it. One thread at a time writes. */
struct stream *stream_open(const char *path, const char *const *secrets, GError **err);
void stream_close(struct stream *stream);
AUTOPTR(Stream, stream, stream_close)

/* Continues the open line if it is of this kind. False once a write has failed. */
bool stream_write(struct stream *stream, enum stream_kind kind, struct span bytes);
/* Whole lines of their own. */
void stream_print(struct stream *stream, enum stream_kind kind, const char *format, ...)
	G_GNUC_PRINTF(3, 4);
/* As they were given to stream_open(). */
const char *const *stream_secrets(const struct stream *stream);
/* The errno of the write that failed, or 0. */
int stream_failure(const struct stream *stream);

struct stream_line {
	enum stream_kind kind;
	bool continues;	  /* the line before it */
	bool open;	  /* more may come */
	struct span text; /* valid until the next call */
	off_t start, end; /* `end` is where the next line starts */
};

struct stream_reader;

/* The file need not exist yet. */
struct stream_reader *stream_reader_new(const char *path);
void stream_reader_free(struct stream_reader *reader);
AUTOPTR(StreamReader, stream_reader, stream_reader_free)

/* Takes in what was written since the last call, and returns the size. */
off_t stream_reader_update(struct stream_reader *reader);
/* Where the first line starts that is wholly within the last `bytes`. */
off_t stream_tail(struct stream_reader *reader, off_t bytes);
/* The line that starts, or ends, at `offset`; false at the end, or the start. */
bool stream_line_at(struct stream_reader *reader, off_t offset, struct stream_line *line);
bool stream_line_before(struct stream_reader *reader, off_t offset, struct stream_line *line);
