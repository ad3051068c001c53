/*
 * The hosts that the proxy has refused, and those that a person has then allowed. Each list is a
 * file of lines in one folder of the private state folder. A proxy on another machine shares them
 * as it shares the work copies. Any thread or process may use this.
 *
 * A host is allowed once, which is for one job, or always. "Always" holds for the workspace's tasks
 * that list hosts. If only a job's agent has hosts, it holds for that agent instead, so that no
 * host that was meant for approved tasks reaches a planner.
 */
#pragma once

#include "base/net/network.h"

#define HOSTS_FOLDER "hosts"  /* in the state folder */
#define MOST_REFUSED_HOSTS 50 /* that are kept for one job */

/* Everything that returns a list here returns one to free with g_strfreev(). */

/* What a person has allowed besides the policy's own hosts. */
char **allowed_hosts_of(const char *folder, struct network_policy policy);
/* Notes that a job was refused this host, unless that is noted already. */
void allowed_hosts_note_refusal(const char *folder, struct network_policy policy, const char *host);

/* The project's registries, as they were last found. They may be in a private network. */
char **allowed_hosts_registries(const char *folder);
void allowed_hosts_note_registries(const char *folder, const char *hosts);

/* The names of the jobs that were refused a host. */
char **allowed_hosts_refused_jobs(const char *folder);
/* The hosts that a job was refused, and about which nobody has decided since. */
char **allowed_hosts_waiting(const char *folder, const char *job);

enum host_answer {
	HOST_ONCE,
	HOST_ALWAYS,
	HOST_NEVER, /* it stays refused, and no job's refusal of it waits for a person again */
};

/* Fails unless the job was refused this host. */
bool allowed_hosts_answer(const char *folder, const char *job, const char *host,
			  enum host_answer answer, GError **err);
/* Removes a job's refusals, and what it was allowed once. */
void allowed_hosts_remove_job(const char *folder, const char *job);

/* The answers "always" and "never", each as "HOST tasks", "HOST agent NAME" or "HOST nobody". */
char **allowed_hosts_lasting(const char *folder);
/* The hosts among those answers that a job with this policy may reach. */
char **allowed_hosts_always(char *const *lasting, struct network_policy policy);
/* Takes a host out of those. */
bool allowed_hosts_forget(const char *folder, const char *host, GError **err);
