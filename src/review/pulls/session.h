/*
 * What pushing and following need: the forge of `sync`, the user's repository, and the workspace's
 * lock on its pull requests. That lock comes before all others, and only its holder writes "pull"
 * records, so what it has read of a request in the journal stays true.
 */
#pragma once

#include "forge/pulls/requests.h"
#include "git/origin.h"
#include "plan/pull/job_pull.h"
#include "run/plan_set.h"

struct pull_session {
	struct observer observer;
	struct forge_repository *repository;
	struct forge_client *client;
	struct shadow_repo *repo;
	struct origin_link origin;
	struct origin_link
		upstream; /* has the bases of requests; it is origin unless that is a fork */
	char *fork;	  /* "owner/name" of origin if it is one; see fork.h */
	char *upstream_name;
	int lock;
};

/* It holds nothing yet. */
struct pull_session *pull_session_new(const struct event *cancel);
/* Whether it got the lock, which it does not wait for. */
bool pull_session_try_lock(struct pull_session *session, const struct workspace *workspace);
bool pull_session_lock(struct pull_session *session, const struct workspace *workspace,
		       GError **err);
/* Reads the settings and the token, and sends nothing. ERR_WAITING if sync is off but could be on.
 */
bool pull_session_connect(struct pull_session *session, const struct workspace *workspace,
			  GError **err);
void pull_session_free(struct pull_session *session);
AUTOPTR(PullSession, pull_session, pull_session_free)

/* Refuses a request that was opened in another repository than the one that is configured now. */
bool pull_session_check_owns(const struct pull_session *session, const struct pull *pull,
			     GError **err);
/* Appends a durable record of the request, unless the journal has it so already. */
bool pull_record(struct open_plan *open_plan, const struct pull *pull, GError **err);
