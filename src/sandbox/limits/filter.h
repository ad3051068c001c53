/* The filter of system calls, as the kernel takes it. write_filter.c makes it during the build. */
#pragma once

#include <stddef.h>

extern const unsigned char system_call_filter[];
extern const size_t system_call_filter_size;
