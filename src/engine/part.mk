libdsh_a_SOURCES += \
	src/engine/accept.c \
	src/engine/accept.h \
	src/engine/admission.c \
	src/engine/attempt.c \
	src/engine/briefing.c \
	src/engine/briefing.h \
	src/engine/cards.c \
	src/engine/cards.h \
	src/engine/clerk.c \
	src/engine/decide.c \
	src/engine/decide.h \
	src/engine/desk.c \
	src/engine/desk.h \
	src/engine/duty.c \
	src/engine/duty.h \
	src/engine/engine.c \
	src/engine/engine.h \
	src/engine/evidence.c \
	src/engine/evidence.h \
	src/engine/follow.c \
	src/engine/follow.h \
	src/engine/journal.c \
	src/engine/journal.h \
	src/engine/lock.c \
	src/engine/lock.h \
	src/engine/overview.c \
	src/engine/overview.h \
	src/engine/planner.c \
	src/engine/plans.c \
	src/engine/plans.h \
	src/engine/rulebook.c \
	src/engine/rulebook.h \
	src/engine/scheduler.h \
	src/engine/talk.c \
	src/engine/talk.h \
	src/engine/task.c
dist_man_MANS += man/dshboard-plans.7
