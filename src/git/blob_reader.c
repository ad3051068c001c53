#include "git/blob_reader.h"

#include "base/text.h"

#include <fcntl.h>
#include <unistd.h>

#define NO_BLOB "0000000000000000000000000000000000000000"

/* Git answers each id with the blob's size and then its content, each followed by a line feed. */
struct blob_reader {
	struct process git;
};

/* Returns NULL once git has ended. It takes a byte at a time, since a content may follow. */
static char *read_line(const struct blob_reader *reader)
{
	g_autoptr(GString) line = g_string_new(NULL);
	char byte;

	while (TEMP_FAILURE_RETRY(read(reader->git.out, &byte, 1)) == 1) {
		if (byte == '\n')
			return g_strdup(line->str);
		g_string_append_c(line, byte);
	}
	return NULL;
}

static char *ask(const struct blob_reader *reader, const char *blob)
{
	g_autofree char *request = g_strconcat(blob, "\n", NULL);

	if (!file_write_all(reader->git.in, span_of(request)))
		return NULL;
	return read_line(reader);
}

struct blob_reader *blob_reader_new(const struct shadow_repo *repo, GError **err)
{
	/* Without these limits, git would map a whole pack into its memory. */
	const char *const args[] = { "-c",	 "core.packedGitWindowSize=4m",
				     "-c",	 "core.packedGitLimit=16m",
				     "cat-file", "--batch=%(objectsize)",
				     NULL };
	const struct git git = shadow_git(repo);
	struct process process;

	if (!git_open(&git, args, &process, err))
		return NULL;
	fcntl(process.out, F_SETFL, 0); /* Reading now waits for the answer. */

	g_autoptr(BlobReader) reader = g_new(struct blob_reader, 1);
	reader->git = process;
	g_autofree char *answer = ask(reader, NO_BLOB);
	if (answer)
		return g_steal_pointer(&reader);

	char said[600] = "";
	process_read(&reader->git.errors, said, sizeof(said) - 1);
	g_autofree char *clean = text_clean(g_strstrip(said), TEXT_LINE);
	return fail_null(err, ERR_FAILED, "git cat-file failed: %s",
			 text_or(clean, "it said nothing"));
}

void blob_reader_free(struct blob_reader *reader)
{
	if (!reader)
		return;
	process_end(&reader->git);
	g_free(reader);
}

bool blob_reader_begin(struct blob_reader *reader, const char *blob, struct file_stream *content)
{
	g_autofree char *answer = ask(reader, blob);
	guint64 size;

	if (!answer || !g_ascii_string_to_unsigned(answer, 10, 0, G_MAXSSIZE, &size, NULL))
		return false;
	*content = (struct file_stream){ reader->git.out, size };
	return true;
}

bool blob_reader_end(struct blob_reader *reader)
{
	g_autofree char *rest = read_line(reader);

	return text_is(rest, "");
}
