#include "base/memory.h"

#include <malloc.h>

void memory_configure(void)
{
	/* Left to itself, glibc would keep freed copies of a large board, in each thread's heap. */
	mallopt(M_MMAP_THRESHOLD, 256 << 10);
	/* With one heap, what a thread has freed serves the others. */
	mallopt(M_ARENA_MAX, 1);
}

void memory_release_unused(void)
{
	malloc_trim(0);
}
