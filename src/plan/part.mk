libdsh_a_SOURCES += \
	src/plan/admit.c \
	src/plan/admit.h \
	src/plan/archive.c \
	src/plan/archive.h \
	src/plan/brief.c \
	src/plan/brief.h \
	src/plan/fields.c \
	src/plan/fields.h \
	src/plan/goal.c \
	src/plan/goal.h \
	src/plan/plan.c \
	src/plan/plan.h \
	src/plan/ready.c \
	src/plan/ready.h \
	src/plan/records.c \
	src/plan/report.c \
	src/plan/report.h \
	src/plan/result.c \
	src/plan/result.h \
	src/plan/rules.c \
	src/plan/rules.h \
	src/plan/run.c \
	src/plan/run.h \
	src/plan/scope.c \
	src/plan/scope.h
