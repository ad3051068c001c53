/* Reads a search, as a person types it, into a query. */
#pragma once

#include "board/query.h"

struct search_context {
	const struct board *board; /* the one that will be searched */
	const cJSON *filters;	   /* the saved searches by name, or NULL */
	/* Returns the names that "@me" stands for. It is called only if a term needs them. */
	const char *const *(*my_names)(const char *root);
	const char *root;
};

/*
 * Adds words, "quoted phrases" and terms such as #tag, @me, s:done and due:friday; a "-" before any
 * of them excludes what it matches. A term that is not known is left out, and the first such term
 * is the error. The query has all the others even then, so that it can be used while typing.
 */
bool search_read(struct query *query, const struct search_context *context, const char *text,
		 GError **err);
/* Adds the saved search of that name. */
bool search_add_filter(struct query *query, const struct search_context *context, const char *name,
		       GError **err);
/* These take an id or "none", and refuse any other word. */
bool search_set_plan(struct query *query, const char *id, GError **err);
bool search_set_parent(struct query *query, const struct search_context *context, const char *id,
		       GError **err);
/* As query_add_assignee(), but "@me" and "@none" have their meaning. */
void search_add_assignee(struct query *query, const struct search_context *context,
			 const char *name);
