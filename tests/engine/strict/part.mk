tests_bin_chat_server_SOURCES += \
	tests/engine/strict/chat.c \
	tests/engine/strict/messages.c \
	tests/engine/strict/responses.c \
	tests/engine/strict/strict.c \
	tests/engine/strict/strict.h

SH_TESTS += tests/engine/strict/certificates.sh tests/engine/strict/formats.sh

C_TESTS += tests/bin/replies
tests_bin_replies_SOURCES = tests/engine/strict/replies.c
