/*
 * A program of the build: it prints the filter of system calls as C. So dshboard itself neither
 * loads libseccomp nor compiles a filter.
 */
#include <errno.h>
#include <seccomp.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

/*
 * No build needs these, and they are where most faults of the kernel are found. Debuggers need
 * ptrace, and nested sandboxes need namespaces and mounts, so those stay.
 */
static const char *const denied_calls[] = {
	"add_key",	     "keyctl",		"request_key",	  "bpf",
	"perf_event_open",   "userfaultfd",	"io_uring_setup", "io_uring_enter",
	"io_uring_register", "init_module",	"finit_module",	  "delete_module",
	"kexec_load",	     "kexec_file_load",
};

/* A program of an architecture that the filter does not know is killed at its first call. */
static const struct {
	uint32_t native, other;
} other_architectures[] = {
	{ SCMP_ARCH_X86_64, SCMP_ARCH_X86 },
	{ SCMP_ARCH_X86_64, SCMP_ARCH_X32 },
	{ SCMP_ARCH_AARCH64, SCMP_ARCH_ARM },
};

/* Like libseccomp, this returns 0 or a negated errno. */
static int write_filter(scmp_filter_ctx filter, FILE *file)
{
	int status = 0;

	for (size_t i = 0; i < COUNT(other_architectures) && status == 0; i++)
		if (other_architectures[i].native == seccomp_arch_native())
			status = seccomp_arch_add(filter, other_architectures[i].other);
	/* Programs take this error for a kernel that was built without the call, and do without. */
	for (size_t i = 0; i < COUNT(denied_calls) && status == 0; i++)
		status = seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOSYS),
					  seccomp_syscall_resolve_name(denied_calls[i]), 0);
	if (status != 0)
		return status;
	return seccomp_export_bpf(filter, fileno(file));
}

static bool print_as_c(FILE *file)
{
	if (fseek(file, 0, SEEK_SET) != 0)
		return false;
	puts("#include \"sandbox/limits/filter.h\"\n\nconst unsigned char system_call_filter[] = "
	     "{");
	for (int byte; (byte = getc(file)) != EOF;)
		printf("%d,", byte);
	puts("\n};\nconst size_t system_call_filter_size = sizeof(system_call_filter);");
	return fflush(stdout) == 0;
}

int main(void)
{
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
	FILE *file = tmpfile();
	int status = -ENOMEM;

	if (filter && file)
		status = write_filter(filter, file);
	if (status == 0 && !print_as_c(file))
		status = -EIO;
	if (status != 0)
		fprintf(stderr, "cannot make the filter of system calls: %s\n", strerror(-status));
	if (file)
		fclose(file);
	seccomp_release(filter);
	return status != 0;
}
