/*
 * Child processes. Each gets a session of its own (but see `in_session`), so it has no terminal,
 * and no descriptor of ours but its three streams and `extra_fd`. The program must ignore SIGPIPE.
 * Any thread may use this.
 */
#pragma once

#include "base/event.h"
#include "base/json_scan.h"

#include <sys/types.h>

/* Takes a child's output as it comes; returning false ends the child. */
struct sink {
	bool (*write)(const struct sink *sink, struct span bytes);
};

struct command {
	const char *const *argv; /* argv[0] is looked up in our PATH */
	const char *dir;
	const char *const *env; /* NULL for ours */
	struct span input;
	GString *out, *errors;	 /* collect stdout and stderr, or: */
	const struct sink *sink; /* takes both, in the order written */
	gint64 time_limit;	 /* ms; 0 for none */
	const struct event *cancel;
	int extra_fd; /* if above 0, the child has it too, as descriptor 3 */
	/*
	 * It is a launcher, which may wait in a queue: the time limit counts from PROCESS_MARK in
	 * its stdout, and it is sent SIGTERM if we die, so that it withdraws its job.
	 */
	bool queued;
	/*
	 * It is ours and never wants a terminal, so a process group is enough. Linux may share the
	 * cores among sessions first, and then process_give_way() holds only within one.
	 */
	bool in_session;
	bool input_is_socket; /* its stdin is a socket that keeps messages apart, and goes both ways
			       */
};

/* A script for `sh -c SCRIPT sh PROGRAM...` behind a launcher: it prints the mark first. */
#define PROCESS_MARK "printf '\\036\\n'; exec \"$@\""
/* Takes the mark and its line feed out of `block`; false if it is not there. */
bool process_take_mark(char *block, size_t *len);

enum ending {
	ENDED_BY_ITSELF,
	ENDED_CANCELLED,
	ENDED_TIME_LIMIT,
	ENDED_BY_SINK,
};

struct exit {
	enum ending ending;
	int status; /* 128 + N after signal N */
};

/* Runs it to its end. Fails only if it cannot be started. */
bool process_run(const struct command *command, struct exit *exit, GError **err);

/* A child to talk to. The pipes do not block; `exited` becomes readable when it ends. */
struct process {
	pid_t pid;
	int in, out, errors, exited;
	pid_t guard;  /* of one that is `queued`; else 0 */
	int lifeline; /* the guard's stdin */
};

/* Ignores `input`, `out`, `errors` and the limits. With a `sink` it joins stderr to `out`. */
bool process_start(struct process *process, const struct command *command, GError **err);
/* Reads what a pipe of the child holds now. It closes the pipe at its end or on an error. */
size_t process_read(int *fd, char *block, size_t size);
/* Ends its process group, by SIGTERM and then SIGKILL if need be, and returns its status. */
int process_end(struct process *process);

/* Starts a program that outlives us, with its output appended to the file `log`. */
bool process_detach(const struct command *command, const char *log, GError **err);
/* Lowers the priority of the calling thread and all that it starts, to favour the interface. */
void process_give_way(void);
/* The path of the running program; the caller frees. */
char *process_self(void);
