/* What we ask of the C library's allocator. */
#pragma once

/* Chooses settings that keep a large board small. Call it before any thread starts. */
void memory_configure(void);
/* Gives the pages of freed memory back to the system. */
void memory_release_unused(void);
