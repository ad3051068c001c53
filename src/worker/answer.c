#include "worker/answer.h"

#include "base/text.h"

void answer_set(struct answer *answer, enum answer_kind kind, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	text_take(&answer->text, g_strdup_vprintf(format, args));
	va_end(args);
	answer->kind = kind;
}

void answer_clear(struct answer *answer)
{
	g_free(answer->text);
	g_free(answer->boundary);
	report_free(answer->report);
	*answer = (struct answer){ 0 };
}
