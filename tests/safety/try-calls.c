/* Prints which of some system calls the kernel seems to lack. Their arguments are all invalid. */
#include <errno.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

static const struct {
	const char *name;
	long number;
} calls[] = {
	{ "keyctl", SYS_keyctl },
	{ "bpf", SYS_bpf },
	{ "perf_event_open", SYS_perf_event_open },
	{ "userfaultfd", SYS_userfaultfd },
	{ "io_uring_setup", SYS_io_uring_setup },
	{ "ptrace", SYS_ptrace },
	{ "socket", SYS_socket },
	{ "unshare", SYS_unshare },
};

int main(void)
{
	printf("missing:");
	for (size_t i = 0; i < sizeof(calls) / sizeof(calls[0]); i++)
		if (syscall(calls[i].number, -1L, -1L, -1L, -1L, -1L) < 0 && errno == ENOSYS)
			printf(" %s", calls[i].name);
	puts(".");
	return 0;
}
