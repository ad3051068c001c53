/* What the files that hold operations share. Front ends use ops.h alone. */
#pragma once

#include "ops/ops.h"

#define ARGS(...) .args = ((const struct arg[]){ __VA_ARGS__, { 0 } })
#define ARG_ID(text)                                                                               \
	{                                                                                          \
		"id", ARG_TEXT, ARG_REQUIRED, .value = "ID", .help = (text)                        \
	}

/* Each ends with an empty row. */
extern const struct op task_ops[], undo_ops[], archive_ops[], merge_ops[], exchange_ops[],
	plan_ops[], work_ops[], host_ops[], result_ops[], chat_ops[], model_ops[], rule_ops[],
	sync_ops[], workspace_ops[];

/* The arguments as their types want them; it refuses unknown and missing ones. */
cJSON *op_check_args(const struct op *op, const cJSON *given, GError **err);
/* Whether the session may call the operation. */
bool op_check_caller(const struct op *op, const struct session *session, GError **err);
/* BY_USER or BY_MODEL */
const char *session_by(const struct session *session);
/* Commits as a step of the history. */
bool session_commit(const struct session *session, struct transaction *transaction,
		    const char *label, GError **err);
/* Adds a step for a change that has been made to a result. A failure is only a notice. */
void session_note_dropped(const struct session *session, const char *label,
			  const struct dropped *dropped, struct reply *reply);
/* Reads the board into the reply, with its notices. */
const struct board *reply_read_board(struct reply *reply, const struct session *session,
				     GError **err);
/* Adds a task of `board` to the result. */
void reply_add_task(struct reply *reply, const struct board *board, const struct task *task);
/* Gives the JSON of a task in the result one more member. It takes `value`. */
void reply_set_extra(struct reply *reply, const struct task *task, const char *name, cJSON *value);
void reply_notice(struct reply *reply, const char *format, ...) G_GNUC_PRINTF(2, 3);
