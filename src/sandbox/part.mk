libdsh_a_SOURCES += \
	src/sandbox/boundary.c \
	src/sandbox/boundary.h \
	src/sandbox/bwrap.c \
	src/sandbox/bwrap.h \
	src/sandbox/caches.c \
	src/sandbox/caches.h \
	src/sandbox/environment.c \
	src/sandbox/environment.h \
	src/sandbox/exec.c \
	src/sandbox/exec.h \
	src/sandbox/hiding.c \
	src/sandbox/hiding.h \
	src/sandbox/host_view.c \
	src/sandbox/host_view.h \
	src/sandbox/interactive.c \
	src/sandbox/interactive.h \
	src/sandbox/layer.c \
	src/sandbox/layer.h \
	src/sandbox/layer_mounter.c \
	src/sandbox/layer_mounter.h \
	src/sandbox/mount.c \
	src/sandbox/mount.h \
	src/sandbox/mount_program.c \
	src/sandbox/mount_program.h \
	src/sandbox/places.c \
	src/sandbox/places.h \
	src/sandbox/registries.c \
	src/sandbox/registries.h \
	src/sandbox/sandbox.c \
	src/sandbox/sandbox.h \
	src/sandbox/script.c \
	src/sandbox/script.h \
	src/sandbox/toolchain.c \
	src/sandbox/toolchain.h \
	src/sandbox/visible.c \
	src/sandbox/visible.h

EMBEDDED += \
	data/boundaries.yaml \
	data/caches.yaml \
	data/registries.yaml
