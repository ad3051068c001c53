/*
 * The whole output of a conversation's long and background commands, and of its failed checks. Each
 * is a numbered text file beside the conversation, in which secrets are masked. The folder is no
 * part of the copy, and commands in the sandbox can only read it.
 */
#pragma once

#include "worker/worker.h"

#define SAVED_OUTPUT_NOTE "[The whole output is in %s, for read_file and search]\n"

/* The folder on this machine; it may not exist yet. The caller frees. */
char *saved_output_folder(const struct worker_context *work);
/* The same folder as the model and its commands know it. The caller frees. */
char *saved_output_place(const struct worker_context *work);
/*
 * If a model's `path` is in that place, this returns its name there, or "." for the folder itself.
 * Otherwise it returns NULL. The caller frees.
 */
char *saved_output_name(const struct worker_context *work, const char *path);

/*
 * Opens an empty file for a command's output, or returns -1. The file is outside the folder until
 * it is kept, so a command that reads all of the folder never reads its own output.
 */
int saved_output_begin(const struct worker_context *work, GError **err);
/* Moves that file into the folder, and returns its path for the model. The caller frees. */
char *saved_output_keep(const struct worker_context *work, GError **err);
/* Removes that file, unless it was kept. */
void saved_output_discard(const struct worker_context *work);
