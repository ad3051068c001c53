/*
 * A document of sections and styled lines. The shell prints it as text, and the interface draws
 * it. Its texts are not cleaned.
 */
#pragma once

#include "base/error.h"

enum doc_style {
	DOC_PLAIN,
	DOC_FAINT,
	DOC_STRONG,
	DOC_COMMAND,
	DOC_SUCCESS,
	DOC_WARNING,
	DOC_ERROR,
	DOC_ADDED,
	DOC_REMOVED,
};

enum doc_line_kind {
	DOC_SENTENCE,
	DOC_MARKDOWN,
	DOC_OUTPUT,  /* of a command; every space counts, and a screen may show only its end */
	DOC_FIELD,   /* a label, and an item for each part */
	DOC_MESSAGE, /* the field of the commit's message, which a person may be rewording */
	DOC_ITEM,    /* the label is its number or letter; without one, it gets a bullet */
	DOC_PASSED,  /* this and the next two are items that start with a verdict */
	DOC_FAILED,
	DOC_UNKNOWN,
};

enum doc_medium {
	DOC_EVERYWHERE,
	DOC_ONLY_IN_TEXT,
	DOC_ONLY_ON_SCREEN,
};

struct doc_part {
	enum doc_style style;
	char *text;
};

struct doc_line {
	enum doc_line_kind kind;
	char *label;   /* may be NULL */
	GArray *parts; /* of struct doc_part */
	enum doc_medium medium;
	bool nested;   /* it belongs to the item before it */
	bool foldable; /* a screen may leave it out of a very long list */
};

struct doc_section {
	char *heading;		/* may be NULL */
	struct doc_part status; /* a word after the heading; its text may be NULL */
	GPtrArray *lines;
	char *task; /* whose part of a plan's evidence it is, or NULL */
};

struct document {
	GPtrArray *sections;
};

void document_init(struct document *document);
void document_clear(struct document *document);

/* These copy their texts. What they return belongs to the document. */
struct doc_section *document_add_section(struct document *document, const char *heading);
struct doc_line *doc_add_line(struct doc_section *section, enum doc_line_kind kind,
			      const char *label);
void doc_add_part(struct doc_line *line, enum doc_style style, const char *format, ...)
	G_GNUC_PRINTF(3, 4);

static inline const struct doc_part *doc_part_at(const struct doc_line *line, guint place)
{
	return &g_array_index(line->parts, struct doc_part, place);
}

void document_append_text(GString *out, const struct document *document);
