libdsh_a_SOURCES += \
	src/sandbox/bwrap.c \
	src/sandbox/bwrap.h \
	src/sandbox/environment.c \
	src/sandbox/environment.h \
	src/sandbox/exec.c \
	src/sandbox/exec.h \
	src/sandbox/hiding.c \
	src/sandbox/hiding.h \
	src/sandbox/host_view.c \
	src/sandbox/host_view.h \
	src/sandbox/mount.c \
	src/sandbox/mount.h \
	src/sandbox/mount_program.c \
	src/sandbox/mount_program.h \
	src/sandbox/project_kinds.c \
	src/sandbox/project_kinds.h \
	src/sandbox/sandbox.c \
	src/sandbox/sandbox.h
