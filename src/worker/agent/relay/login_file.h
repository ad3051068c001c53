/* The user's own file of a login. `login` is a row of `logins` in an agent's entry. */
#pragma once

#include "base/json.h"

/* Where the agent sees its copy, and where the user's own file is. The caller frees. */
char *login_file_path(const cJSON *login);
char *login_file_original(const cJSON *login);

/* Opens a file that all boards lock for this purpose. Writers lock the one for "write". */
int login_file_open_lock(const cJSON *login, const char *purpose, GError **err);
bool login_file_write(const cJSON *login, const GString *text, GError **err);
/* Tries all but the last step of login_file_write(), and leaves nothing behind. */
bool login_file_can_write(const cJSON *login, const GString *text, GError **err);
