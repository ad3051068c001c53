libdsh_a_SOURCES += \
	src/model/chat_completions.c \
	src/model/chat_completions.h \
	src/model/conversation.c \
	src/model/conversation.h \
	src/model/endpoint.c \
	src/model/endpoint.h \
	src/model/message.c \
	src/model/message.h \
	src/model/outage.c \
	src/model/outage.h \
	src/model/probe.c \
	src/model/probe.h \
	src/model/reply_stream.c \
	src/model/reply_stream.h \
	src/model/request.c \
	src/model/request.h \
	src/model/sse.c \
	src/model/sse.h \
	src/model/stored_message.c \
	src/model/stored_message.h
