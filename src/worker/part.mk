libdsh_a_SOURCES += src/base/rpc/local_socket.c src/base/rpc/local_socket.h
libdsh_a_SOURCES += src/base/rpc/mcp_protocol.c src/base/rpc/mcp_protocol.h
libdsh_a_SOURCES += \
	src/worker/agent/acp.c \
	src/worker/agent/acp_permission.c \
	src/worker/agent/acp_permission.h \
	src/worker/agent/acp_updates.c \
	src/worker/agent/acp_updates.h \
	src/worker/agent/agent_worker.c \
	src/worker/agent/agent_worker.h \
	src/worker/agent/home.c \
	src/worker/agent/home.h \
	src/worker/agent/launch.c \
	src/worker/agent/launch.h \
	src/worker/agent/process.c \
	src/worker/agent/process.h \
	src/worker/agent/session.c \
	src/worker/agent/session.h \
	src/worker/agent/stdio.c \
	src/worker/agent/tool_server.c \
	src/worker/agent/tool_server.h \
	src/worker/agent/transcript.c \
	src/worker/agent/transcript.h \
	src/worker/agent/turn.h \
	src/worker/answer.c \
	src/worker/answer.h \
	src/worker/builtin/ask_model.c \
	src/worker/builtin/ask_model.h \
	src/worker/builtin/command_tool.c \
	src/worker/builtin/command_tool.h \
	src/worker/builtin/file_tools.c \
	src/worker/builtin/file_tools.h \
	src/worker/builtin/loop.c \
	src/worker/builtin/saved_output.c \
	src/worker/builtin/saved_output.h \
	src/worker/builtin/tools.c \
	src/worker/builtin/tools.h \
	src/worker/catalog.c \
	src/worker/catalog.h \
	src/worker/toolbox.c \
	src/worker/toolbox.h \
	src/worker/unmask.c \
	src/worker/unmask.h \
	src/worker/worker.c \
	src/worker/worker.h

dist_man_MANS += man/dshboard-safety.7

EMBEDDED += data/agents.yaml data/prompts/agent-tools.txt

dist_man_MANS += man/dshboard-agents.7
