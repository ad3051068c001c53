libdsh_a_SOURCES += \
	src/sandbox/exec.c \
	src/sandbox/exec.h \
	src/sandbox/hiding.c \
	src/sandbox/hiding.h \
	src/sandbox/mount_program.c \
	src/sandbox/mount_program.h \
	src/sandbox/project_kinds.c \
	src/sandbox/project_kinds.h \
	src/sandbox/sandbox.c \
	src/sandbox/sandbox.h
