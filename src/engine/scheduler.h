/* What the scheduler's own files share. Everything that can change is under `engine->mutex`. */
#pragma once

#include "base/watch.h"
#include "engine/desk.h"
#include "engine/engine.h"
#include "engine/lock.h"
#include "plan/ready.h"

#include <pthread.h>

struct engine {
	const struct workspace *workspace;
	struct roster *roster;
	char *only;
	const struct toolbox *toolbox;

	pthread_mutex_t mutex;
	pthread_cond_t granted;
	struct desk *desk;
	struct engine_lock lock;
	struct capacity capacity;
	GPtrArray *attempts;
	cJSON *waits; /* {ID: {reason}} from the last admission */
	GError *failure;
	gint64 retry_at;
	guint epoch; /* rises when some plan's does */

	/* Slow things that attempts share, each made by the first that needs it. */
	pthread_mutex_t yard_mutex, probe_mutex;
	struct yard *yard;
	char *snapshot;
	guint snapshot_epoch;
	guint64 probed;

	struct watch *watch;
	pthread_t thread, clerk;
	struct flag wake, news, stop, closing, idle, trouble;
	atomic_uint running; /* jobs; these two are read without the mutex */
	_Atomic(char *) untold;
};

/* One start of a job, on its own thread. */
struct attempt {
	struct work work; /* first, so that a hook finds the attempt */
	struct engine *engine;
	struct docket *docket;
	pthread_t thread;
	struct flag cancel;

	/* As they were at the start; the archive keeps what they point to. */
	struct archive *archive;
	const char *plan, *journal; /* its id, and the name of its files */
	struct job job;
	struct briefing_source *source;
	const cJSON *terms, *made;
	guint epoch;

	struct claim claim;
	bool wants_lane, has_lane, has_slot, reserved, ended;
	int endpoint;
	struct usage spent, recorded; /* of the open request */
	bool metering;
	char *activity;
	gint64 context, budget;
	int notes_read;
};

/* With the mutex held: records the start, and runs the job that `claim` was granted for. */
void attempt_start(struct engine *engine, struct docket *docket, const struct claim *claim,
		   const struct assignment *assignment);
void attempt_free(struct attempt *attempt);
/* Without the mutex: appends to its journal, taking the record. */
bool attempt_record(struct attempt *attempt, cJSON *record);
/* With the mutex held. */
void attempt_release_lane(struct attempt *attempt);
/* Keeps the first failure to write, and has nothing start in that run for a while. */
void engine_fail(struct engine *engine, struct run *run, const GError *error);

/* These may wait; call them without the mutex. */
struct yard *engine_yard(struct engine *engine, GError **err);
char *engine_snapshot(struct engine *engine, guint epoch, GError **err);

/* With the mutex held: starts and grants all that may go. Returns when to look again, or 0. */
gint64 engine_admit(struct engine *engine, gint64 now);
/* Whether a job in scope runs, or could be started by this process. It notes what others lack. */
bool engine_has_work(struct engine *engine, gint64 now);

/* Does the job, and returns its "finish" record. */
cJSON *duty_perform(struct attempt *attempt);
/* What comes after; `record` is NULL if it could not be written. */
void duty_follow_up(struct attempt *attempt, const cJSON *record);
/* The name of a writer's copy; the caller frees. */
char *duty_copy_name(const char *journal, const struct job *job);

void *clerk_run(void *engine);
