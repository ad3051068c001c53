SH_TESTS += tests/mcp/chat.sh tests/mcp/orchestra.sh tests/mcp/protocol.sh tests/mcp/tools.sh
EXTRA_DIST += tests/mcp/lib.sh tests/mcp/orchestra.json
EXTRA_DIST += tests/bench/mcp.sh tests/interop/mcp.sh tests/interop/mcp-sdk.mjs
