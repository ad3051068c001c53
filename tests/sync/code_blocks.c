/* Whatever a task says, a Markdown parser finds nothing in its block but code, and all of that. */
#include "tests/harness.h"

#include "base/markdown.h"
#include "forge/pulls/code_block.h"

#define SEED 15
#define TEXTS 500

struct parsed {
	int blocks;
	GString *code, *prose;
};

static int enter_block(MD_BLOCKTYPE type, void *detail G_GNUC_UNUSED, void *data)
{
	struct parsed *parsed = data;

	if (type != MD_BLOCK_DOC)
		parsed->blocks++;
	return 0;
}

static int pass_block(MD_BLOCKTYPE type G_GNUC_UNUSED, void *detail G_GNUC_UNUSED,
		      void *data G_GNUC_UNUSED)
{
	return 0;
}

static int refuse_span(MD_SPANTYPE type G_GNUC_UNUSED, void *detail G_GNUC_UNUSED,
		       void *data G_GNUC_UNUSED)
{
	return 1;
}

static void append_without_spaces(GString *out, const char *text, size_t length)
{
	for (size_t i = 0; i < length; i++)
		if (!g_ascii_isspace(text[i]))
			g_string_append_c(out, text[i]);
}

static int take_text(MD_TEXTTYPE type, const MD_CHAR *text, MD_SIZE size, void *data)
{
	const struct parsed *parsed = data;

	append_without_spaces(type == MD_TEXT_CODE ? parsed->code : parsed->prose, text, size);
	return 0;
}

static GString *random_text(GRand *random)
{
	static const char *const pieces[] = {
		"`",	      "```",	      "~~~",
		"\n",	      "\r",	      "\r\n",
		" ",	      "    ",	      "\t",
		"/close",     "@alice",	      "<img>",
		"![](x.png)", "\xe6\x97\xa5", "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa",
	};
	GString *text = g_string_new(NULL);

	for (int left = g_rand_int_range(random, 0, 40); left > 0; left--)
		g_string_append(text, pieces[g_rand_int_range(random, 0, COUNT(pieces))]);
	return text;
}

START_TEST(any_text_is_one_block_of_code)
{
	const MD_PARSER parser = { .flags = MD_DIALECT_GITHUB,
				   .enter_block = enter_block,
				   .leave_block = pass_block,
				   .enter_span = refuse_span,
				   .leave_span = refuse_span,
				   .text = take_text };
	g_autoptr(GRand) random = g_rand_new_with_seed(SEED);

	for (int i = 0; i < TEXTS; i++) {
		g_autoptr(GString) text = random_text(random);
		g_autoptr(GString) body = g_string_new(NULL);
		g_autoptr(GString) expected = g_string_new(NULL);
		g_autoptr(GString) code = g_string_new(NULL);
		g_autoptr(GString) prose = g_string_new(NULL);
		struct parsed parsed = { 0, code, prose };

		code_block_append(body, text->str);
		g_string_append(body, "after\n");
		append_without_spaces(expected, text->str, text->len);
		ck_assert(markdown_parse(span_of(body->str), &parser, &parsed, NULL));
		ck_assert_int_eq(parsed.blocks, 2);
		ck_assert_str_eq(code->str, expected->str);
		ck_assert_str_eq(prose->str, "after");
		ck_assert_msg(!strstr(body->str, "\n/") && !strchr(body->str, '\r'), "%s",
			      body->str);
	}
}
END_TEST

void test_suite(TCase *tests)
{
	tcase_add_test(tests, any_text_is_one_block_of_code);
}
