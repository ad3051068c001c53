libdsh_a_SOURCES += \
	src/model/chat_completions.c \
	src/model/chat_completions.h \
	src/model/conversation.c \
	src/model/conversation.h \
	src/model/endpoint.c \
	src/model/endpoint.h \
	src/model/outage.c \
	src/model/outage.h \
	src/model/probe.c \
	src/model/sse.c \
	src/model/sse.h
