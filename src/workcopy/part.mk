libdsh_a_SOURCES += \
	src/workcopy/collect.c \
	src/workcopy/collect.h \
	src/workcopy/copy.c \
	src/workcopy/copy.h \
	src/workcopy/copy_git.c \
	src/workcopy/copy_git.h \
	src/workcopy/copy_index.c \
	src/workcopy/copy_index.h \
	src/workcopy/files.c \
	src/workcopy/files.h \
	src/workcopy/fingerprint.c \
	src/workcopy/fingerprint.h \
	src/workcopy/ignored.c \
	src/workcopy/ignored.h \
	src/workcopy/pool.c \
	src/workcopy/pool.h \
	src/workcopy/setup_files.c \
	src/workcopy/setup_files.h
