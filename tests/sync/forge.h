/* A repository on GitHub or GitLab, as issue-server keeps it. */
#pragma once

#include "base/json.h"

#define FORGE_TOKEN "sesame-0123"

struct ticket {
	gint64 number, updated;
	char *title, *body; /* the body may be NULL */
	GPtrArray *labels, *assignees;
	bool closed, pull_request, deleted, moved;
	bool unlisted; /* lists leave it out while the setting `lag` is on */
};

struct forge {
	char *origin;
	GPtrArray *tickets;
	cJSON *settings; /* repo, skew (ms), guest, lag, oneAssignee, nextOrigin */
	int commands_run;
};

struct request {
	char *method, *target, *path;
	GHashTable *query, *headers;
	GString *text;
	cJSON *body;
};

struct answer {
	int status;
	GString *headers, *body;
};

void github_serve(struct forge *forge, const struct request *request, struct answer *answer);
void gitlab_serve(struct forge *forge, const struct request *request, struct answer *answer);

/* The users. All but "outsider" can be assigned. A user's id is their index plus 1. */
extern const char *const forge_users[];
bool forge_can_assign(const char *login);

struct ticket *forge_add(struct forge *forge);
struct ticket *forge_find(const struct forge *forge, const char *number);
void forge_touch(const struct forge *forge, struct ticket *ticket);
bool forge_flag(const struct forge *forge, const char *name);
void ticket_free(void *data);

/* Takes `body`. */
void answer_json(struct answer *answer, int status, cJSON *body);
void answer_message(struct answer *answer, int status, const char *message);

/* Sets of names that ignore letter case. */
void set_add(GPtrArray *set, const char *name);
bool set_remove(GPtrArray *set, const char *name);
void set_replace(GPtrArray *set, const cJSON *list);
/* A list of the names, or of objects that have them as `member`. */
cJSON *set_json(const GPtrArray *set, const char *member);

struct listing {
	bool open, closed, by_update, ascending;
	int default_size;
	const char *path, *page_name; /* of the next page */
	cJSON *(*show)(const struct forge *forge, const struct ticket *ticket);
};
void forge_list(const struct forge *forge, const struct listing *listing,
		const struct request *request, struct answer *answer);

/* What other people do: {"add": FIELDS, "count": N} or {"edit": FIELDS, "number": N}. */
void forge_control(struct forge *forge, const cJSON *order);
cJSON *forge_dump(const struct forge *forge);
