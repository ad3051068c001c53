#include "sandbox/kernel_file.h"

#include "base/file.h"

#include <fcntl.h>

char *kernel_file_read(const char *folder, const char *name)
{
	g_autofree char *path = g_build_filename(folder, name, NULL);
	char *text = NULL;

	if (!g_file_get_contents(path, &text, NULL, NULL))
		return g_strdup("");
	return text;
}

gint64 kernel_file_number(const char *text, const char *label)
{
	for (const char *at = text; (at = strstr(at, label)); at++)
		if (at == text || at[-1] == '\n')
			return g_ascii_strtoll(at + strlen(label), NULL, 10);
	return 0;
}

bool kernel_file_write(const char *folder, const char *name, const char *text)
{
	g_autofree char *path = g_build_filename(folder, name, NULL);
	autofd int fd = open(path, O_WRONLY | O_CLOEXEC);

	return fd >= 0 && file_write_all(fd, span_of(text));
}
