#include "base/visible.h"

#include "base/text.h"

void visible_append(GString *out, struct span bytes)
{
	g_autoptr(GString) whole = g_string_sized_new(bytes.len);

	for (size_t i = 0; i < bytes.len; i++) {
		const char byte = bytes.start[i];
		const bool ends_line = i + 1 == bytes.len || bytes.start[i + 1] == '\n';
		if (byte == '\0')
			g_string_append(whole, "\\u0000");
		else if (byte != '\r' || !ends_line)
			g_string_append_c(whole, byte);
	}
	g_autofree char *visible = text_visible(whole->str);
	g_string_append(out, visible);
}
