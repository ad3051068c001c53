#include "base/error.h"

#include <errno.h>

static GQuark domain(void)
{
	return g_quark_from_static_string("dshboard");
}

void error_set(GError **err, enum error_code code, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_propagate_error(err, g_error_new_valist(domain(), (int)code, format, args));
	va_end(args);
}

void error_set_errno(GError **err, const char *format, ...)
{
	const int cause = errno;
	va_list args;

	/* Wording the cause loads the system's character sets, which a command may never need. */
	if (!err)
		return;
	va_start(args, format);
	g_autofree char *what = g_strdup_vprintf(format, args);
	va_end(args);
	error_set(err, ERR_FAILED, "%s: %s", what, g_strerror(cause));
	errno = cause;
}

enum error_code error_code(const GError *error)
{
	if (error->domain != domain())
		return ERR_FAILED;
	return (enum error_code)error->code;
}
