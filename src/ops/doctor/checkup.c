#include "ops/doctor/checkup.h"

void checkup_report(const struct checkup *checkup, enum checkup_result verdict, const char *format,
		    ...)
{
	static const char *const verdicts[] = { "ok", "warning", "problem" };
	struct reply *reply = checkup->reply;
	va_list args;

	va_start(args, format);
	g_autofree char *message = g_strdup_vprintf(format, args);
	va_end(args);
	cJSON_AddItemToArray(reply->json, json_object("check", checkup->check, "verdict",
						      verdicts[verdict], "message", message, NULL));
	g_string_append_printf(reply->text, "%-8s %-10s %s\n", verdicts[verdict], checkup->check,
			       message);
	if (verdict == VERDICT_PROBLEM)
		reply->status = ERR_FAILED;
}
