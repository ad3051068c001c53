#include "base/text_array.h"

#include <string.h>

void text_array_add_once(GPtrArray *texts, const char *text)
{
	if (!g_ptr_array_find_with_equal_func(texts, text, g_str_equal, NULL))
		g_ptr_array_add(texts, g_strdup(text));
}

static int compare_versions(const void *left, const void *right)
{
	return strverscmp(*(const char *const *)left, *(const char *const *)right);
}

void text_array_sort(GPtrArray *texts)
{
	g_ptr_array_sort(texts, compare_versions);
}
