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
	src/worker/agent/past_turns.c \
	src/worker/agent/past_turns.h \
	src/worker/agent/process.c \
	src/worker/agent/process.h \
	src/worker/agent/session.c \
	src/worker/agent/session.h \
	src/worker/agent/start.c \
	src/worker/agent/start.h \
	src/worker/agent/stdio.c \
	src/worker/agent/tool_server.c \
	src/worker/agent/tool_server.h \
	src/worker/agent/turn.h \
	src/worker/answer.c \
	src/worker/answer.h \
	src/worker/builtin/ask_model.c \
	src/worker/builtin/ask_model.h \
	src/worker/builtin/command_tool.c \
	src/worker/builtin/command_tool.h \
	src/worker/builtin/file_tools.h \
	src/worker/builtin/files/access.c \
	src/worker/builtin/files/access.h \
	src/worker/builtin/files/file_pattern.c \
	src/worker/builtin/files/file_pattern.h \
	src/worker/builtin/files/file_text.c \
	src/worker/builtin/files/file_text.h \
	src/worker/builtin/files/line_numbers.c \
	src/worker/builtin/files/line_numbers.h \
	src/worker/builtin/files/lines.c \
	src/worker/builtin/files/lines.h \
	src/worker/builtin/files/list.c \
	src/worker/builtin/files/matcher.c \
	src/worker/builtin/files/matcher.h \
	src/worker/builtin/files/nearest.c \
	src/worker/builtin/files/nearest.h \
	src/worker/builtin/files/page.c \
	src/worker/builtin/files/page.h \
	src/worker/builtin/files/read.c \
	src/worker/builtin/files/reindent.c \
	src/worker/builtin/files/reindent.h \
	src/worker/builtin/files/search.c \
	src/worker/builtin/files/text_edit.c \
	src/worker/builtin/files/text_edit.h \
	src/worker/builtin/files/walk.c \
	src/worker/builtin/files/walk.h \
	src/worker/builtin/files/write.c \
	src/worker/builtin/folder_notes.c \
	src/worker/builtin/folder_notes.h \
	src/worker/builtin/loop.c \
	src/worker/builtin/repetition.c \
	src/worker/builtin/repetition.h \
	src/worker/builtin/request_size.c \
	src/worker/builtin/request_size.h \
	src/worker/builtin/saved_output.c \
	src/worker/builtin/saved_output.h \
	src/worker/builtin/text_calls.c \
	src/worker/builtin/text_calls.h \
	src/worker/builtin/tools.c \
	src/worker/builtin/tools.h \
	src/worker/catalog.c \
	src/worker/catalog.h \
	src/worker/check_feedback.c \
	src/worker/check_feedback.h \
	src/worker/project_notes.c \
	src/worker/project_notes.h \
	src/worker/toolbox.c \
	src/worker/toolbox.h \
	src/worker/unmask.c \
	src/worker/unmask.h \
	src/worker/worker.c \
	src/worker/worker.h

dist_man_MANS += man/dshboard-safety.7

EMBEDDED += data/agents.yaml data/prompts/agent-tools.txt

dist_man_MANS += man/dshboard-agents.7
