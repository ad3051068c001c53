libdsh_a_SOURCES += \
	src/run/adoption.c \
	src/run/adoption.h \
	src/run/answers.c \
	src/run/answers.h \
	src/run/approval.c \
	src/run/approval.h \
	src/run/card_sync.c \
	src/run/card_sync.h \
	src/run/chat.c \
	src/run/chat.h \
	src/run/check_proposal.c \
	src/run/check_proposal.h \
	src/run/damage.c \
	src/run/damage.h \
	src/run/decisions.c \
	src/run/decisions.h \
	src/run/import_orchestra.c \
	src/run/import_orchestra.h \
	src/run/journal.c \
	src/run/journal.h \
	src/run/live_figures.c \
	src/run/live_figures.h \
	src/run/overview.c \
	src/run/overview.h \
	src/run/overview_thread.c \
	src/run/overview_thread.h \
	src/run/plan_cards.c \
	src/run/plan_cards.h \
	src/run/plan_set.c \
	src/run/plan_set.h \
	src/run/project_checks.c \
	src/run/project_checks.h \
	src/run/prune.c \
	src/run/prune.h \
	src/run/recovery.c \
	src/run/recovery.h \
	src/run/rule_store.c \
	src/run/rule_store.h \
	src/run/scheduler_lock.c \
	src/run/scheduler_lock.h \
	src/run/shown.c \
	src/run/shown.h \
	src/run/space.c \
	src/run/space.h

dist_man_MANS += man/dshboard-plans.7
