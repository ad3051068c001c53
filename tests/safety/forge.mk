# Files that syncing and the protocols share.
libdsh_a_SOURCES += src/base/jsonrpc.c src/base/jsonrpc.h
