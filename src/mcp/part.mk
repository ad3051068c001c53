libdsh_a_SOURCES += \
	src/mcp/mcp.c \
	src/mcp/mcp.h \
	src/mcp/relay.c \
	src/mcp/server.c \
	src/mcp/setup.c

EMBEDDED += \
	data/mcp/codex.txt \
	data/mcp/dsh.txt \
	data/mcp/opencode.txt \
	data/mcp/plan.yaml \
	data/mcp/qwen.txt \
	data/mcp/servers.txt \
	data/prompts/mcp.txt

dist_man_MANS += man/dshboard-mcp.7
