/* Keeps the values of keys out of what is stored, shown or sent on. */
#pragma once

#include "base/config.h"

/* Values of variables that the config names as keys or whose names say so, and logins in URLs. */
char **secrets_known(const struct config *config);
/* Replaces each in place with "[secret]". `secrets` may be NULL. */
void secrets_redact(const char *const *secrets, GString *text);
char *secrets_redacted(const char *const *secrets, const char *text);
/* How many bytes at the end of `text` may be the start of one. */
size_t secrets_pending(const char *const *secrets, const GString *text);
