/* Noticing any change below a folder without reading its files. */
#pragma once

#include <stdbool.h>

/*
 * A sum of the names and inode times of all that is in these folders; the caller frees. No program
 * can set an inode's change time back, so the same sum later means that nothing was touched.
 */
char *fingerprint_read(char *const *folders);
/*
 * Waits until the file system's clock has moved on, so that the next change cannot get the time of
 * the last. It reads that clock by touching `probe`, and fails if the clock is too coarse.
 */
bool fingerprint_wait_for_clock(const char *probe);
/* That wait, and then fingerprint_read(). NULL if the wait fails. */
char *fingerprint_make(char *const *folders, const char *probe);
