libdsh_a_SOURCES += \
	src/worker/acp.c \
	src/worker/agent.c \
	src/worker/agent.h \
	src/worker/dialogue.c \
	src/worker/dialogue.h \
	src/worker/lodging.c \
	src/worker/lodging.h \
	src/worker/permit.c \
	src/worker/permit.h \
	src/worker/piped.c \
	src/worker/program.c \
	src/worker/program.h \
	src/worker/quarters.c \
	src/worker/quarters.h \
	src/worker/updates.c \
	src/worker/updates.h

EMBEDDED += data/agents.yaml

dist_man_MANS += man/dshboard-agents.7
