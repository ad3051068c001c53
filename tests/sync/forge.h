/* A repository on GitHub or GitLab, as issue-server keeps it. */
#pragma once

#include "base/json.h"

#define FORGE_TOKEN "sesame-0123"

struct mock_issue {
	gint64 number, updated;
	char *title, *body;		  /* the body may be NULL */
	char *former_title, *former_body; /* before their last edits, or NULL */
	GPtrArray *labels, *assignees;
	bool closed, pull_request, deleted, moved;
	bool unlisted; /* lists leave it out while the setting `lag` is on */
};

struct mock_forge {
	char *origin;
	GPtrArray *issues, *pulls;
	cJSON *jobs; /* of CI, the newest first */
	/* repo, skew (ms), guest, lag, oneAssignee, nextOrigin, gitDir, pageSize, fineGrained,
	 * personal */
	cJSON *settings;
	int commands_run;
};

struct mock_request {
	char *method, *target, *path;
	GHashTable *query, *headers;
	GString *text;
	cJSON *body;
};

struct mock_answer {
	int status;
	GString *headers, *body;
};

void github_serve(struct mock_forge *forge, const struct mock_request *request,
		  struct mock_answer *answer);
void gitlab_serve(struct mock_forge *forge, const struct mock_request *request,
		  struct mock_answer *answer);

/* The users. All but "outsider" can be assigned. A user's id is their index plus 1. */
extern const char *const forge_users[];
bool forge_can_assign(const char *login);

struct mock_issue *forge_add(struct mock_forge *forge);
struct mock_issue *forge_find(const struct mock_forge *forge, const char *number);
/* Takes the `title` and the `body` that `fields` has. */
void forge_set_texts(struct mock_issue *issue, const cJSON *fields);
void forge_touch(const struct mock_forge *forge, struct mock_issue *issue);
bool forge_flag(const struct mock_forge *forge, const char *name);
void mock_issue_free(void *data);

/* Takes `body`. */
void answer_json(struct mock_answer *answer, int status, cJSON *body);
void answer_message(struct mock_answer *answer, int status, const char *message);

/* Sets of names that ignore letter case. */
void set_add(GPtrArray *set, const char *name);
bool set_remove(GPtrArray *set, const char *name);
void set_replace(GPtrArray *set, const cJSON *list);
/* A list of the names, or of objects that have them as `member`. */
cJSON *set_json(const GPtrArray *set, const char *member);

struct mock_listing {
	bool open, closed, by_update, ascending;
	int default_size;
	const char *path, *page_name; /* of the next page */
	cJSON *(*show)(const struct mock_forge *forge, const struct mock_issue *issue);
};
void forge_list(const struct mock_forge *forge, const struct mock_listing *listing,
		const struct mock_request *request, struct mock_answer *answer);
void forge_link_next(const struct mock_forge *forge, const struct mock_listing *listing,
		     const struct mock_request *request, guint page, struct mock_answer *answer);
guint forge_query_number(const struct mock_request *request, const char *name, int fallback);

/* What other people do: {"add": FIELDS, "count": N} or {"edit": FIELDS, "number": N}. */
void forge_control(struct mock_forge *forge, const cJSON *order);
cJSON *forge_dump(const struct mock_forge *forge);
