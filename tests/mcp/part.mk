SH_TESTS += tests/mcp/chat.sh
