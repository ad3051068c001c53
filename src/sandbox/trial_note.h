/*
 * A note that the sandbox has started with kept layers, so that the next process need not try it
 * first. It holds until the machine restarts, or bubblewrap or our own namespaces are others. Only
 * that success is noted: a sandbox that did not start, or only without layers, is always tried.
 */
#pragma once

#include "board/workspace.h"

bool trial_note_holds(const struct workspace *workspace);
void trial_note_write(const struct workspace *workspace);
/* Call this when a sandbox has not started, and before a trial that must really be made. */
void trial_note_remove(const struct workspace *workspace);
