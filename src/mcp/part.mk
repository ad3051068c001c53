libdsh_a_SOURCES += \
	src/mcp/mcp.c \
	src/mcp/mcp.h \
	src/mcp/server.c \
	src/mcp/setup.c \
	src/ops/await.c \
	src/ops/await.h \
	src/ops/chat.c \
	src/ops/orchestra.c \
	src/ops/orchestra.h \
	src/ops/page.c \
	src/ops/page.h \
	src/ops/tool.c \
	src/ops/tool.h \
	src/ops/tooltable.c \
	src/ops/tooltable.h

EMBEDDED += \
	data/mcp/codex.txt \
	data/mcp/dsh.txt \
	data/mcp/opencode.txt \
	data/mcp/plan.yaml \
	data/mcp/qwen.txt \
	data/mcp/servers.txt \
	data/prompts/mcp.txt

dist_man_MANS += man/dshboard-mcp.7
