/* Noticing any change below a folder without reading its files. */
#pragma once

/*
 * A sum of the names and inode times of all that is in these folders; the caller frees. No program
 * can set an inode's change time back, so the same sum later means that nothing was touched.
 */
char *fingerprint_read(char *const *folders);
/*
 * The same, once the file system's clock, read by touching `probe`, has moved on, so that the next
 * change cannot get the time of the last. NULL where that clock is too coarse to wait for.
 */
char *fingerprint_make(char *const *folders, const char *probe);
