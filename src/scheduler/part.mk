libdsh_a_SOURCES += \
	src/scheduler/attempt.c \
	src/scheduler/attempt_capacity.c \
	src/scheduler/attempt_hooks.c \
	src/scheduler/attempt_record.c \
	src/scheduler/attempt_run.c \
	src/scheduler/attempt_run.h \
	src/scheduler/attempt_turn.c \
	src/scheduler/brief_inputs.c \
	src/scheduler/brief_inputs.h \
	src/scheduler/failure.c \
	src/scheduler/internal.h \
	src/scheduler/job_advisor.c \
	src/scheduler/job_chat.c \
	src/scheduler/job_planner.c \
	src/scheduler/job_snapshot.c \
	src/scheduler/job_snapshot.h \
	src/scheduler/job_task.c \
	src/scheduler/planner_inputs.c \
	src/scheduler/planner_inputs.h \
	src/scheduler/publisher.c \
	src/scheduler/review_inputs.c \
	src/scheduler/review_inputs.h \
	src/scheduler/scheduler.c \
	src/scheduler/scheduler.h \
	src/scheduler/send_back.c \
	src/scheduler/shared_pool.c \
	src/scheduler/start_jobs.c
