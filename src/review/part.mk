libdsh_a_SOURCES += \
	src/review/accept.c \
	src/review/accept.h \
	src/review/check_cache.c \
	src/review/check_cache.h \
	src/review/comparison.c \
	src/review/comparison.h \
	src/review/document.c \
	src/review/document.h \
	src/review/edit_result.c \
	src/review/edit_result.h \
	src/review/evidence.c \
	src/review/evidence.h \
	src/review/facts.c \
	src/review/facts.h \
	src/review/file_parts.c \
	src/review/file_parts.h \
	src/review/final_checks.c \
	src/review/final_checks.h \
	src/review/landing.c \
	src/review/landing.h \
	src/review/order.c \
	src/review/order.h \
	src/review/start_tree.c \
	src/review/start_tree.h \
	src/review/target/branch_target.c \
	src/review/target/branch_target.h \
	src/review/target/checkout_target.c \
	src/review/target/checkout_target.h \
	src/review/target/choice.c \
	src/review/target/choice.h \
	src/review/target/commit_hook.c \
	src/review/target/commit_hook.h \
	src/review/target/messages.c \
	src/review/target/messages.h \
	src/review/target/planned.c \
	src/review/target/planned.h \
	src/review/target/recheck.c \
	src/review/target/recheck.h \
	src/review/test_changes.c \
	src/review/test_changes.h \
	src/review/shell.c \
	src/review/shell.h \
	src/review/undo.c \
	src/review/undo.h \
	src/review/verify.c \
	src/review/verify.h

libdsh_a_SOURCES += \
	src/review/whole/final_tree.c \
	src/review/whole/final_tree.h \
	src/review/whole/plan_evidence.c \
	src/review/whole/plan_evidence.h \
	src/review/whole/plan_facts.c \
	src/review/whole/plan_facts.h
