/* Who the user is, by git's configuration in the folder `root`. Git is asked once in a process. */
#pragma once

/* Git's user.name, or else the login name. */
const char *user_name(const char *root);
/* The names that the user may go by as an assignee. The list ends with NULL. */
const char *const *user_aliases(const char *root);
