/* Keeping hold of every process below this one. Only for a process with a single thread. */
#pragma once

/* From now on, a descendant whose parent dies becomes our child, even in a session of its own. */
void descendants_adopt(void);
/* Ends them all, by SIGTERM and after a second by SIGKILL, and returns once none is left. */
void descendants_end(void);
/* The same, by SIGKILL at once. */
void descendants_kill(void);
