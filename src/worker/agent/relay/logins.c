#include "worker/agent/relay/logins.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "base/thread.h"
#include "worker/agent/home.h"
#include "worker/agent/relay/login_file.h"
#include "worker/agent/relay/login_text.h"

/* Files are read again and again, because a copy may be written on another machine. */
#define LOOK_EVERY_MS 50
#define MAX_FIRST_TURN_MS 30000 /* for which an agent that is starting keeps others waiting */
#define RENEWAL_PATIENCE_MS 500
#define LOCK_PATIENCE_MS 5000

struct shared_login {
	const cJSON *row;
	char *path;	/* where the agent sees it */
	GString *base;	/* the user's file, as it was when the two last agreed */
	int start_lock; /* held while this agent is the one that may refresh at its start; or -1 */
};

struct shared_logins {
	struct worker_context *work;
	GArray *list; /* of struct shared_login; only the thread uses it while that runs */
	GError *failure;
	pthread_t thread;
	bool has_thread;
	struct event stop, renewed_elsewhere;
	_Atomic gint64 others_wait_until; /* in ticks */
};

static enum login_kind kind_of(const cJSON *agent, const cJSON *row)
{
	if (json_has(row, "oauth") && json_bool(agent, "relay", true))
		return LOGIN_WITHHELD;
	return LOGIN_SHARED;
}

GPtrArray *logins_present(const cJSON *agent, enum login_kind kind)
{
	GPtrArray *rows = g_ptr_array_new();
	const cJSON *row;

	cJSON_ArrayForEach(row, json_get(agent, "logins")) {
		if (kind_of(agent, row) != kind)
			continue;
		g_autofree char *path = login_file_path(row);
		g_autoptr(GString) text = agent_home_read_original(path);
		if (text && login_text_has_tokens(row, text))
			g_ptr_array_add(rows, (cJSON *)row);
	}
	return rows;
}

bool logins_exist(const cJSON *agent, enum login_kind kind)
{
	g_autoptr(GPtrArray) rows = logins_present(agent, kind);

	return rows->len > 0;
}

static bool write_to_user(struct shared_login *login, const GString *copy, GError **err)
{
	g_autofree char *path = login_file_original(login->row);
	autofd int lock = login_file_open_lock(login->row, "write", err);

	if (lock < 0)
		return false;
	if (!file_lock_within(lock, LOCK_PATIENCE_MS))
		return fail_errno(err, "cannot lock %s", path);

	g_autoptr(GString) own = agent_home_read_original(login->path);
	if (!own || !login_text_offer(login->row, login->base, copy, own))
		return true;
	if (!login_file_write(login->row, own, err))
		return false;
	login_text_carry(login->row, NULL, copy, login->base);
	return true;
}

static bool is_written_back(const cJSON *row)
{
	return json_bool(row, "writeBack", true);
}

static bool has_new_tokens(const struct shared_login *login, const GString *text)
{
	g_autoptr(GString) trial = g_string_new(login->base->str);

	return !g_string_equal(login->base, text) &&
	       login_text_carry(login->row, NULL, text, trial);
}

/* Where both have changed, the user's own file wins. */
static void reconcile(struct shared_logins *logins, struct shared_login *login)
{
	g_autoptr(GString) copy = agent_home_read(logins->work, login->path);

	if (!copy)
		return;
	if (has_new_tokens(login, copy) && is_written_back(login->row)) {
		g_clear_error(&logins->failure);
		write_to_user(login, copy, &logins->failure);
	}

	g_autoptr(GString) own = agent_home_read_original(login->path);
	if (!own || !has_new_tokens(login, own))
		return;
	event_raise(&logins->renewed_elsewhere);
	if (login_text_carry(login->row, login->base, own, copy) &&
	    !agent_home_write(logins->work, login->path, copy, NULL))
		return;
	/* The agent may be in the middle of writing its copy, which then has not taken the tokens.
	 */
	if (login_text_has_tokens(login->row, copy))
		g_string_assign(login->base, own->str);
}

static void reconcile_all(struct shared_logins *logins)
{
	for (guint i = 0; i < logins->list->len; i++) {
		struct shared_login *login = &g_array_index(logins->list, struct shared_login, i);
		reconcile(logins, login);
		if (clock_ticks() >= logins->others_wait_until)
			file_close(&login->start_lock);
	}
}

static void *follow(void *data)
{
	struct shared_logins *logins = data;

	while (!event_wait(&logins->stop, LOOK_EVERY_MS))
		reconcile_all(logins);
	return NULL;
}

static bool is_due(const struct shared_login *login)
{
	g_autoptr(GString) own = agent_home_read_original(login->path);

	return own && login_text_is_due(login->row, own, clock_now());
}

/* Agents that started together would all refresh with the same token, and only one can. */
static void wait_for_turn(struct worker_context *work, struct shared_login *login)
{
	/* One file may hold several logins, and each has a lock of its own. */
	g_autofree char *tokens = json_print(json_get(login->row, "tokens"));
	autofd int lock = login_file_open_lock(login->row, tokens, NULL);

	while (lock >= 0 && is_due(login)) {
		if (file_lock_within(lock, 0)) {
			login->start_lock = lock;
			lock = -1;
			return;
		}
		work->hooks->activity(work, "waits for another agent to refresh the login");
		if (event_wait(work->cancel, LOOK_EVERY_MS))
			return;
	}
}

static void add_login(struct shared_logins *logins, const cJSON *row)
{
	struct shared_login login = { .row = row, .path = login_file_path(row), .start_lock = -1 };

	if (is_written_back(row))
		wait_for_turn(logins->work, &login);
	login.base = agent_home_read_original(login.path);
	if (!login.base)
		login.base = g_string_new(NULL);

	/* The copy may be from an earlier round. */
	g_autoptr(GString) copy = agent_home_read(logins->work, login.path);
	if (copy && login_text_carry(row, NULL, login.base, copy))
		agent_home_write(logins->work, login.path, copy, NULL);
	g_array_append_val(logins->list, login);
}

struct shared_logins *logins_share(struct worker_context *work)
{
	g_autoptr(GPtrArray) rows = logins_present(work->agent, LOGIN_SHARED);

	if (rows->len == 0)
		return NULL;

	struct shared_logins *logins = g_new0(struct shared_logins, 1);
	logins->work = work;
	logins->list = g_array_new(FALSE, FALSE, sizeof(struct shared_login));
	event_init(&logins->stop);
	event_init(&logins->renewed_elsewhere);
	for (guint i = 0; i < rows->len; i++)
		add_login(logins, rows->pdata[i]);
	work->hooks->activity(work, "starting");
	logins->others_wait_until = clock_ticks() + MAX_FIRST_TURN_MS;
	logins->has_thread = thread_start(&logins->thread, follow, logins) == 0;
	return logins;
}

void logins_let_others_start(struct shared_logins *logins)
{
	if (logins)
		logins->others_wait_until = 0;
}

bool logins_were_renewed_elsewhere(struct shared_logins *logins)
{
	return logins && event_wait(&logins->renewed_elsewhere, RENEWAL_PATIENCE_MS);
}

void logins_end(struct shared_logins *logins)
{
	if (!logins)
		return;
	event_raise(&logins->stop);
	if (logins->has_thread)
		pthread_join(logins->thread, NULL);
	logins_let_others_start(logins);
	reconcile_all(logins);
	if (logins->failure)
		log_print(logins->work->log, LOG_ERROR,
			  "its refreshed login was not saved, so you may have to log in again: %s",
			  logins->failure->message);
	for (guint i = 0; i < logins->list->len; i++) {
		struct shared_login *login = &g_array_index(logins->list, struct shared_login, i);
		g_free(login->path);
		g_string_free(login->base, TRUE);
	}
	g_array_unref(logins->list);
	g_clear_error(&logins->failure);
	event_clear(&logins->stop);
	event_clear(&logins->renewed_elsewhere);
	g_free(logins);
}
