libdsh_a_SOURCES += \
	src/workcopy/copy.c \
	src/workcopy/copy.h \
	src/workcopy/files.c \
	src/workcopy/files.h \
	src/workcopy/fingerprint.c \
	src/workcopy/fingerprint.h \
	src/workcopy/setup_files.c \
	src/workcopy/setup_files.h
