/*
 * Whether accepting a result pushes it, when the person names no target. What is shown before an
 * acceptance and what that then does both come from here. There is no I/O.
 */
#pragma once

#include "config/config.h"
#include "plan/pull/job_pull.h"

enum push_outlook_kind {
	PUSH_NOT,
	PUSH_BY_DEFAULT,   /* for `land: pr`, and for a further round of a request's own task */
	PUSH_ONLY_IF_ASKED /* it stands on a request's branch, and needs --pr to join that */
};

struct push_outlook {
	enum push_outlook_kind kind;
	const struct pull *request; /* that it would join; NULL if it would get a new one */
};

/* A NULL job stands for the whole plan. `branch` is where it would land, or NULL for the checkout.
 */
struct push_outlook push_outlook_of(const struct config *config, const struct run *run,
				    const struct job *job, const char *branch);
/* The request whose branch this is, if that has been pushed; else NULL. */
const struct pull *pushed_request(const struct run *run, const char *branch);
/* "#7", or its branch while it has no number. */
const char *request_name(const struct pull *pull);
