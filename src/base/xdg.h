/* Our place among the user's XDG base folders. */
#pragma once

/* The folder that holds the state of all workspaces. It may not exist yet. The caller frees. */
char *xdg_state_folder(void);
