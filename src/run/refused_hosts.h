/* The hosts that jobs were refused, as the inbox shows them; see allowed_hosts.h for their files.
 */
#pragma once

#include "board/workspace.h"
#include "plan/run.h"
#include "sandbox/network/allowed_hosts.h"

/* What waits for a person at one moment. */
struct refused_hosts {
	char *folder;
	char **jobs; /* the names of those that were ever refused one */
};

struct refused_hosts refused_hosts_read(const struct workspace *workspace);
void refused_hosts_clear(struct refused_hosts *refused);
AUTOCLEAR(RefusedHosts, refused_hosts, refused_hosts_clear)

/* Returns NULL if none of the job's waits. Free with g_strfreev(). */
char **refused_hosts_of(const struct refused_hosts *refused, const struct job *job);
bool refused_hosts_answer(const struct refused_hosts *refused, const struct job *job,
			  const char *host, enum host_answer answer, GError **err);

/* Removes what is kept about the jobs of a plan that has ended. */
void refused_hosts_remove(const struct workspace *workspace, const struct run *run);
