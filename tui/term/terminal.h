/* Taking the terminal and giving it back, whatever ends or stops the program. */
#pragma once

#include "config/config.h"

/* On failure the terminal is untouched. */
bool term_open(const struct config *config, GError **err);
void term_close(void);
/* After that, and after the last save: until then a second signal cannot cut it short. */
void term_release_signals(void);

/* Readable after a signal; then call term_take_signals(). */
int term_signal_fd(void);
/* Deals with resizing and stopping. Returns the signal that asks us to end, or 0. */
int term_take_signals(void);
/* Only the latter, so it also works after term_close(). A request to end comes before SIGHUP. */
int term_take_ending(void);
/* Takes on the terminal's size without waiting for its signal. True if it had changed. */
bool term_fit(void);

/* As the terminal's own Ctrl-Z would; returns when we are continued. */
void term_suspend(void);
/* Paints everything again on the next refresh. */
void term_repaint(void);
void term_ring(void);
/* Where the terminal has one. Its own comes back whenever it is given back. */
void term_set_title(const char *title);
/* Lends the terminal to the editor on `file` in `folder`, or without one to $SHELL there. */
bool term_visit(const char *folder, const char *file, GError **err);
/*
 * Lends the terminal to $VISUAL, $EDITOR or vi on a file in the private `folder`. Returns the
 * text as it was saved, which the caller frees.
 */
char *term_edit(const char *text, const char *folder, GError **err);
