#include "sandbox/network/tunnel_frame.h"

#include <string.h>

/* It is followed by the kind's letter, the channel, a colon and the data in Base64. */
#define FRAME_START "@dsh"

void frame_append(GString *out, enum frame_kind kind, guint channel, struct span data)
{
	g_autofree char *encoded = g_base64_encode((const guchar *)data.start, data.len);

	g_string_append_printf(out, FRAME_START "%c%u:%s\n", kind, channel, encoded);
}

bool frame_parse(struct frame *frame, struct span line)
{
	static const char kinds[] = { FRAME_OPEN, FRAME_DATA, FRAME_TAKEN, FRAME_END, FRAME_CLOSE };
	g_autofree char *text = g_strndup(line.start, line.len);
	guint64 channel;

	if (!text || !g_str_has_prefix(text, FRAME_START))
		return false;

	const char *kind = text + strlen(FRAME_START);
	char *colon = strchr(text, ':');
	if (!colon || !memchr(kinds, *kind, sizeof(kinds)))
		return false;
	*colon = '\0';
	if (!g_ascii_string_to_unsigned(kind + 1, 10, 0, G_MAXUINT, &channel, NULL))
		return false;
	*frame = (struct frame){ (enum frame_kind) * kind, (guint)channel };
	if (frame->kind == FRAME_DATA) {
		gsize length;
		guchar *data = g_base64_decode(colon + 1, &length);
		frame->data = g_bytes_new_take(data, length);
	}
	return true;
}
