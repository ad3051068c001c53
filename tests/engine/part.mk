check_PROGRAMS += tests/bin/chat-server
tests_bin_chat_server_SOURCES = tests/engine/chat-server.c
tests_bin_chat_server_LDADD = libdsh.a $(CORE_LIBS)

EXTRA_DIST += tests/engine/lib.sh
SH_TESTS += \
	tests/engine/run.sh
