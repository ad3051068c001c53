libdsh_a_SOURCES += \
	tui/tui.c \
	tui/tui.h
