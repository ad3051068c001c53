/*
 * The whole output of a conversation's long and background commands. Each is a numbered text file
 * beside the conversation, in which secrets are masked. The folder is no part of the copy, and
 * commands in the sandbox can only read it.
 */
#pragma once

#include "worker/worker.h"

/* The folder on this machine; it may not exist yet. The caller frees. */
char *saved_output_folder(const struct worker_context *work);
/* The same folder as the model and its commands know it. The caller frees. */
char *saved_output_place(const struct worker_context *work);
/*
 * If a model's `path` is in that place, this returns its name there, or "." for the folder itself.
 * Otherwise it returns NULL. The caller frees.
 */
char *saved_output_name(const struct worker_context *work, const char *path);
