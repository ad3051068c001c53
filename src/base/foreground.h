/*
 * Lets a program return the shell's prompt and still go on, with its threads, connections and
 * children. A shell waits for the process that it started, so that process only waits too: it
 * passes signals to a child, which is the program, and stops, continues and ends when that does.
 * Call both functions on the main thread.
 */
#pragma once

#include "base/error.h"

/*
 * Call it once, while there is no other thread. It returns in the child, or fails. Until
 * foreground_leave(), killing the stand-in kills the child too.
 */
bool foreground_fork(GError **err);

/*
 * Has the stand-in exit with `status`, and gives up the terminal, its session and all inherited
 * descriptors. What is printed from then on is appended to the file `log`, if that can be opened.
 */
void foreground_leave(int status, const char *log);
