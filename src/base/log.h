/*
 * A job's log: an append-only file of all that it said and did, over all its rounds.
 *
 * Each line is one letter for its kind, then the bytes without escape sequences. A line of over
 * LOG_LINE bytes goes on in further lines whose letter is a capital, so a reader can start
 * anywhere and never needs much memory. The last line has no line feed while it grows. The bytes
 * are untrusted: clean them to show them.
 *
 * For the same reason, text that an earlier line has put inside a code fence or a block of JSON
 * is stored as a kind of its own.
 */
#pragma once

#include "base/json_scan.h"

#include <sys/types.h>

#define LOG_LINE 4000
#define LOG_BLOCK_BYTES 48000 /* after this many, the rest of a block is plain text */

enum log_kind {
	LOG_TEXT = 't',
	LOG_FENCED = 'f', /* text after the line that opens a code fence, until it is closed */
	LOG_BLOCK = 'b',  /* the same for a report or a plan */
	LOG_REASONING = 'r',
	LOG_CALL = 'c',	   /* a tool call */
	LOG_COMMAND = 's', /* a shell command */
	LOG_OUTPUT = 'o',  /* of either */
	LOG_NOTE = 'u',	   /* said to the worker */
	LOG_NOTICE = 'n',  /* ours */
	LOG_ERROR = 'e',   /* ours */
};

/* What goes before a line of this kind in plain text, such as "$ ". */
const char *log_lead(enum log_kind kind);

bool log_is_fence(const char *line);
/* Where in a line the tag is that opens a report or a plan, or NULL. */
const char *log_block_in(const char *line);

struct job_log;

/* `secrets` must outlive it. One thread at a time writes. */
struct job_log *log_open(const char *path, const char *const *secrets, GError **err);
void log_close(struct job_log *log);
AUTOPTR(JobLog, job_log, log_close)

/* Continues the open line if it is of this kind. False once a write has failed. */
bool log_write(struct job_log *log, enum log_kind kind, struct span bytes);
/* Whole lines of their own. */
void log_print(struct job_log *log, enum log_kind kind, const char *format, ...)
	G_GNUC_PRINTF(3, 4);
/* As they were given to log_open(). */
const char *const *log_secrets(const struct job_log *log);
/* The errno of the write that failed, or 0. */
int log_failure(const struct job_log *log);

struct log_line {
	enum log_kind kind;
	bool continues;	  /* the line before it */
	bool open;	  /* more may come */
	struct span text; /* valid until the next call */
	off_t start, end; /* `end` is where the next line starts */
};

struct log_reader;

/* The file need not exist yet. */
struct log_reader *log_reader_new(const char *path);
void log_reader_free(struct log_reader *reader);
AUTOPTR(LogReader, log_reader, log_reader_free)

/* Takes in what was written since the last call, and returns the size. */
off_t log_reader_update(struct log_reader *reader);
/* Where the first line starts that is wholly within the last `bytes`. */
off_t log_tail(struct log_reader *reader, off_t bytes);
/* The line that starts, or ends, at `offset`; false at the end, or the start. */
bool log_line_at(struct log_reader *reader, off_t offset, struct log_line *line);
bool log_line_before(struct log_reader *reader, off_t offset, struct log_line *line);
