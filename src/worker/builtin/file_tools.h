/* The built-in worker's tools for files, in files/. They keep to the copy and the task's scopes. */
#pragma once

#include "worker/worker.h"

/* Where the `path` argument of a call leads. */
enum tool_place {
	PLACE_COPY,
	PLACE_LAYER,	    /* a folder of the copy that only the shell session shows */
	PLACE_TMP,	    /* the shell session's /tmp */
	PLACE_SAVED_OUTPUT, /* the folder of saved_output.h */
};

/* One call of a tool, while it runs. */
struct tool_use {
	struct worker_context *work;
	const cJSON *args;
	size_t limit; /* on the size of the result, in bytes */
	enum tool_place place;
	char *path; /* without "..", from the copy's root, or else from the place's own folder */
	bool renewed_session; /* it has started a shell session, and the model may know of another
			       */
	GString *result;      /* for the model */
	char *summary;	      /* of the result, for the log; may be NULL */
};

/* Sets `use->path`, which each of the tools below needs. */
bool file_tool_resolve_path(struct tool_use *use, GError **err);
/* If so, call command_tool_start_session() before one of them. */
bool file_tool_needs_session(const struct tool_use *use);

bool file_tool_read(struct tool_use *use, GError **err);
bool file_tool_list(struct tool_use *use, GError **err);
bool file_tool_search(struct tool_use *use, GError **err);
bool file_tool_write(struct tool_use *use, GError **err);
bool file_tool_edit(struct tool_use *use, GError **err);
