/* Takes the terminal over, and restores it whatever ends or stops the program. */
#pragma once

#include "config/config.h"

/* On failure the terminal is untouched. */
bool term_open(const struct config *config, GError **err);
void term_capture_mouse(bool capture);
void term_close(void);
/* Call this after term_close() and the last save. Until then a second signal cannot cut a save
 * short. */
void term_release_signals(void);

/* Readable after a signal; then call term_take_signals(). */
int term_signal_fd(void);
/* Deals with resizing and stopping. Returns the signal that asks us to end, or 0. */
int term_take_signals(void);
/* Only returns the ending signal, so it works after term_close(). It prefers any other to SIGHUP.
 */
int term_take_ending(void);
/* Takes on the terminal's size without waiting for its signal. True if it had changed. */
bool term_fit(void);

/* Stops the program as Ctrl-Z would, and returns when it is continued. */
void term_suspend(void);
/* Paints everything again on the next refresh. */
void term_repaint(void);
void term_ring(void);
/* Sets the title, if the terminal has one. The old title returns whenever the terminal is restored.
 */
void term_set_title(const char *title);
/* Lends the terminal to the editor on `file` in `folder`, or without one to $SHELL there. */
bool term_visit(const char *folder, const char *file, GError **err);
/* Lends the terminal to a program. If that fails, the error is what it wrote to stderr. */
bool term_run(const char **argv, GError **err);
/*
 * Lends the terminal to $VISUAL, $EDITOR or vi on a file in the private `folder`. Returns the
 * text as it was saved, which the caller frees.
 */
char *term_edit(const char *text, const char *folder, GError **err);
