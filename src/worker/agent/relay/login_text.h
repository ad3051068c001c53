/*
 * The token fields of a login file, which is JSON. `login` is a row of `logins` in an agent's
 * entry. No I/O.
 */
#pragma once

#include "base/json.h"

/* Whether the text is whole JSON, and holds any of the tokens. */
bool login_text_has_tokens(const cJSON *login, const GString *text);
/* When the login expires, in ms since 1970; 0 if that cannot be told. */
double login_text_expiry(const cJSON *login, const GString *text);
/* Whether an agent that starts at `now`, in ms since 1970, is likely to refresh the login. */
bool login_text_is_due(const cJSON *login, const GString *text, gint64 now);
/*
 * Gives `into` each token that differs between `from` and `base`, and returns whether that changed
 * it. A NULL `base` stands for `into`. No field is added, and only a value that looks like a token
 * replaces one of its own type.
 */
bool login_text_carry(const cJSON *login, const GString *base, const GString *from, GString *into);
/* The same, but a token in which `into` differs from `base` stays, since it is newer. */
bool login_text_offer(const cJSON *login, const GString *base, const GString *from, GString *into);
