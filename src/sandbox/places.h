/* Where the user's tools keep things, by the table `places` in data/sandbox.yaml. */
#pragma once

/*
 * Expands a leading "~" or "$NAME". A name stands for that variable, else for what a tool's
 * settings say, else for its default. Returns an absolute path, which the caller frees, or NULL.
 */
char *place_expand(const char *pattern);
/* The same, followed by a glob, so only paths that exist are returned. Free with g_strfreev(). */
char **place_matches(const char *pattern);
