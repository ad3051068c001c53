libdsh_a_SOURCES += \
	src/ops/agents.c \
	src/ops/exchange.c \
	src/ops/handlers.h \
	src/ops/doctor-models.c \
	src/ops/models.c \
	src/ops/progress.c \
	src/ops/progress.h \
	src/ops/results.c \
	src/ops/ops.c \
	src/ops/ops.h \
	src/ops/plans.c \
	src/ops/rules.c \
	src/ops/sync.c \
	src/ops/tasks.c \
	src/ops/toolbox.c \
	src/ops/undo.c \
	src/ops/upkeep.c \
	src/ops/words.c \
	src/ops/work.c
