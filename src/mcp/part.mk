libdsh_a_SOURCES += \
	src/ops/await.c \
	src/ops/await.h \
	src/ops/chat.c
