libdsh_a_SOURCES += \
	src/engine/cards.c \
	src/engine/cards.h \
	src/engine/follow.c \
	src/engine/follow.h
