/* The built-in worker's tools for files, in files/. They keep to the copy and the task's scopes. */
#pragma once

#include "worker/worker.h"

/* One call of a tool, while it runs. */
struct tool_use {
	struct worker_context *work;
	const cJSON *args;
	size_t limit;	      /* on the size of the result, in bytes */
	char *path;	      /* the `path` argument, from the copy's root and without ".." */
	bool in_saved_output; /* `path` starts from the folder of saved_output.h instead */
	GString *result;      /* for the model */
	char *summary;	      /* of the result, for the log; may be NULL */
};

/* Sets `use->path`, which each of the tools below needs. */
bool file_tool_resolve_path(struct tool_use *use, GError **err);

bool file_tool_read(struct tool_use *use, GError **err);
bool file_tool_list(struct tool_use *use, GError **err);
bool file_tool_search(struct tool_use *use, GError **err);
bool file_tool_write(struct tool_use *use, GError **err);
bool file_tool_edit(struct tool_use *use, GError **err);
