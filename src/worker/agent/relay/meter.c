#include "worker/agent/relay/meter.h"

#include <pthread.h>

struct meter {
	struct worker_context *work;
	/* The scheduler knows one open request for each attempt, so it is told the sum, in turn. */
	pthread_mutex_t mutex;
	struct usage open;
	bool has_counted_tokens, has_counted_cost;
};

struct meter *meter_new(struct worker_context *work)
{
	struct meter *meter = g_new(struct meter, 1);

	*meter = (struct meter){ .work = work, .mutex = PTHREAD_MUTEX_INITIALIZER };
	return meter;
}

void meter_free(struct meter *meter)
{
	g_free(meter);
}

static void replace_part(struct usage *sum, const struct usage *before, const struct usage *after)
{
	sum->prompt += after->prompt - before->prompt;
	sum->output += after->output - before->output;
	sum->cached += after->cached - before->cached;
	sum->cache_written += after->cache_written - before->cache_written;
	sum->cost += after->cost - before->cost;
}

/* With the mutex held. */
static void spend_finally(struct meter *meter, const struct usage *usage)
{
	meter->work->hooks->spend(meter->work, usage, true);
	if (usage_tokens(&meter->open) > 0)
		meter->work->hooks->spend(meter->work, &meter->open, false);
}

void meter_count_open(struct meter *meter, struct usage *known, const struct usage *now)
{
	pthread_mutex_lock(&meter->mutex);
	meter->has_counted_tokens = true;
	replace_part(&meter->open, known, now);
	*known = *now;
	meter->work->hooks->spend(meter->work, &meter->open, false);
	pthread_mutex_unlock(&meter->mutex);
}

void meter_count_ended(struct meter *meter, const struct usage *known, const struct usage *total)
{
	pthread_mutex_lock(&meter->mutex);
	meter->has_counted_tokens = true;
	if (total->cost > 0)
		meter->has_counted_cost = true;
	replace_part(&meter->open, known, &(struct usage){ 0 });
	spend_finally(meter, total);
	pthread_mutex_unlock(&meter->mutex);
}

void meter_take_report(struct meter *meter, const struct usage *reported)
{
	struct usage usage = *reported;

	pthread_mutex_lock(&meter->mutex);
	if (meter->has_counted_tokens)
		usage = (struct usage){ .cost = reported->cost };
	if (meter->has_counted_cost || meter->open.cost > 0)
		usage.cost = 0;
	if (usage_tokens(&usage) > 0 || usage.cost > 0)
		spend_finally(meter, &usage);
	pthread_mutex_unlock(&meter->mutex);
}
