#include "base/markdown.h"

#include "base/library.h"

static __typeof__(md_parse) *parse;

static const struct library_function md4c_functions[] = { { "md_parse", (void **)&parse }, { 0 } };
static struct library md4c = { "libmd4c.so.0", "libmd4c0", md4c_functions };

bool markdown_parse(struct span text, const MD_PARSER *parser, void *data, GError **err)
{
	if (!library_load(&md4c, err))
		return false;
	if (parse(text.start, (MD_SIZE)text.len, parser, data) != 0)
		return fail(err, ERR_FAILED, "there is too little memory to read it; split it");
	return true;
}
