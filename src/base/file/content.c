/* Reading, writing and replacing files. */
#include "base/file.h"

#include "base/clock.h"
#include "base/json.h"
#include "base/simd.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

#define HUGE_PAGE ((size_t)2 << 20)
#define WRITE_OUT_STEP ((off_t)512 << 10)

void file_close(int *fd)
{
	const int saved = errno;

	if (*fd >= 0)
		close(*fd);
	*fd = -1;
	errno = saved;
}

/* Faulting in a large buffer page by page costs more than reading the file into it. */
static char *buffer_new(size_t size)
{
	if (size < HUGE_PAGE / 8)
		return g_malloc(size);

	char *buffer = aligned_alloc(HUGE_PAGE, (size + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE);
	if (!buffer)
		g_error("out of memory");
	/* The end of the buffer would leave part of a huge page empty, so it uses small pages. */
	madvise(buffer, MAX(size / HUGE_PAGE, 1) * HUGE_PAGE, MADV_HUGEPAGE);
#ifdef MADV_POPULATE_WRITE
	madvise(buffer, size, MADV_POPULATE_WRITE);
#endif
	return buffer;
}

static GBytes *too_large(const char *name, size_t limit, GError **err)
{
	g_autofree char *size = g_format_size_full(limit, G_FORMAT_SIZE_IEC_UNITS);

	error_set(err, ERR_FAILED, "cannot read %s: it is larger than the limit of %s", name, size);
	errno = EFBIG;
	return NULL;
}

GBytes *file_read_fd(int fd, const char *name, size_t limit, GError **err)
{
	struct stat st;
	const size_t expected = fstat(fd, &st) == 0 ? (size_t)st.st_size : 0;

	if (expected > limit)
		return too_large(name, limit, err);

	/* One more byte is for the NUL, and one gives room to the read that finds the end. */
	size_t size = expected + 2;
	size_t len = 0;
	g_autofree char *buffer = buffer_new(size);
	for (;;) {
		const ssize_t got = TEMP_FAILURE_RETRY(read(fd, buffer + len, size - len - 1));
		if (got == 0)
			break;
		if (got < 0) {
			error_set_errno(err, "cannot read %s", name);
			return NULL;
		}
		len += (size_t)got;
		if (len > limit)
			return too_large(name, limit, err);
		if (len + 1 == size) {
			size = size * 2 + 4096;
			buffer = g_realloc(buffer, size);
		}
	}
	buffer[len] = '\0';
	return g_bytes_new_take(g_steal_pointer(&buffer), len);
}

GBytes *file_read(const char *path, size_t limit, GError **err)
{
	if (text_is(path, "-"))
		return file_read_fd(STDIN_FILENO, "standard input", limit, err);

	autofd int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	if (fd < 0) {
		error_set_errno(err, "cannot read %s", path);
		return NULL;
	}
	return file_read_fd(fd, path, limit, err);
}

/* GLib checks UTF-8 a byte at a time, so the ASCII that a text starts with is passed first. */
static bool is_utf8(struct span text, const char **bad)
{
	const char *p = text.start, *end = span_end(text);

	while (end - p >= (ptrdiff_t)sizeof(byte_block) &&
	       block_first(block_at(p) <= 0) == sizeof(byte_block))
		p += sizeof(byte_block);
	return g_utf8_validate_len(p, (size_t)(end - p), bad);
}

/* Spreadsheets and PowerShell save UTF-16, with a byte order mark. Other text stays as it is. */
static bool convert_utf16(GBytes **bytes, const char *path, GError **err)
{
	const struct span all = span_of_bytes(*bytes);
	gsize len;

	if (!g_str_has_prefix(all.start, "\xff\xfe") && !g_str_has_prefix(all.start, "\xfe\xff"))
		return true;

	char *text = g_convert(all.start, (gssize)all.len, "UTF-8", "UTF-16", NULL, &len, NULL);
	if (!text)
		return fail(err, ERR_FAILED, "%s is damaged UTF-16; save the file as UTF-8 text",
			    path);
	g_bytes_unref(*bytes);
	*bytes = g_bytes_new_take(text, len);
	return true;
}

/* GLib hands over the buffer of the last reference, which spares a copy of a large file. */
static char *take_text(GBytes *bytes)
{
	gsize len;
	char *text = g_bytes_unref_to_data(bytes, &len);

	text = g_realloc(text, len + 1);
	text[len] = '\0';
	return text;
}

char *file_read_text(const char *path, size_t limit, GError **err)
{
	g_autoptr(GBytes) bytes = file_read(path, limit, err);
	const char *bad;

	if (!bytes || !convert_utf16(&bytes, path, err))
		return NULL;
	const struct span all = span_of_bytes(bytes);
	if (!is_utf8(all, &bad))
		return fail_null(err, ERR_FAILED, "%s: byte %td is %s; save the file as UTF-8 text",
				 path, bad - all.start, *bad ? "not UTF-8" : "a NUL");
	const char *start = scan_of(all).at;
	const bool needs_no_change = start == all.start && !memchr(start, '\r', all.len);
	if (needs_no_change)
		return take_text(g_steal_pointer(&bytes));
	return text_with_line_feeds(start, (size_t)(span_end(all) - start));
}

bool file_open_plain(const char *path, int *fd, struct stat *st, GError **err)
{
	*fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	*st = (struct stat){ 0 };
	if (*fd < 0 && errno == ENOENT)
		return true;
	if (*fd < 0)
		return fail_errno(err, "cannot read %s", path);
	if (fstat(*fd, st) != 0 || !S_ISREG(st->st_mode))
		return fail(err, ERR_FAILED, "cannot read %s: it is not a plain file", path);
	return true;
}

bool file_holds(int fd, const struct span *parts, size_t nparts)
{
	char block[65536];
	off_t at = 0;

	for (size_t i = 0; i < nparts; i++) {
		for (size_t done = 0, len; done < parts[i].len; done += len, at += (off_t)len) {
			len = MIN(parts[i].len - done, sizeof(block));
			if (pread(fd, block, len, at) != (ssize_t)len ||
			    memcmp(block, parts[i].start + done, len) != 0)
				return false;
		}
	}
	return pread(fd, block, 1, at) == 0;
}

bool file_write_all(int fd, struct span bytes)
{
	while (bytes.len) {
		const ssize_t put = TEMP_FAILURE_RETRY(write(fd, bytes.start, bytes.len));
		if (put < 0)
			return false;
		bytes = (struct span){ bytes.start + put, bytes.len - (size_t)put };
	}
	return true;
}

bool file_sync_parent(const char *path)
{
	g_autofree char *folder = g_path_get_dirname(path);
	autofd int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	return fd >= 0 && (fsync(fd) == 0 || errno == EINVAL);
}

/* Bytes that will be synced go to the disk while the next ones are still being copied. */
static bool write_in_steps(int fd, struct span bytes, enum durability durability)
{
	if (durability != FILE_DURABLE)
		return file_write_all(fd, bytes);
	for (off_t at = lseek(fd, 0, SEEK_CUR); bytes.len > 0;) {
		const size_t len = MIN(bytes.len, (size_t)(WRITE_OUT_STEP - at % WRITE_OUT_STEP));
		if (!file_write_all(fd, (struct span){ bytes.start, len }))
			return false;
		bytes = (struct span){ bytes.start + len, bytes.len - len };
		at += (off_t)len;
		/* A step must be complete, since writing to it again would wait for the disk. */
		if (at % WRITE_OUT_STEP == 0)
			sync_file_range(fd, at - WRITE_OUT_STEP, WRITE_OUT_STEP,
					SYNC_FILE_RANGE_WRITE);
	}
	return true;
}

/* Small parts are gathered, so that many changed rows do not cost a system call each. */
static bool write_parts(int fd, const struct span *parts, size_t nparts, enum durability durability)
{
	const size_t gather = 1 << 16;
	g_autoptr(GString) small = g_string_new(NULL);

	for (size_t i = 0; i < nparts; i++) {
		if (small->len + parts[i].len > gather) {
			if (!write_in_steps(fd, span_of_string(small), durability))
				return false;
			g_string_truncate(small, 0);
		}
		if (parts[i].len <= gather)
			g_string_append_len(small, parts[i].start, (gssize)parts[i].len);
		else if (!write_in_steps(fd, parts[i], durability))
			return false;
	}
	return file_write_all(fd, span_of_string(small));
}

bool file_read_all(int fd, char *block, size_t size)
{
	while (size > 0) {
		const ssize_t got = TEMP_FAILURE_RETRY(read(fd, block, size));
		if (got == 0)
			errno = EIO;
		if (got <= 0)
			return false;
		block += got;
		size -= (size_t)got;
	}
	return true;
}

static bool write_stream(int fd, struct file_stream stream)
{
	char block[65536];

	for (size_t left = stream.length, len; left > 0; left -= len) {
		len = MIN(left, sizeof(block));
		if (!file_read_all(stream.fd, block, len) ||
		    !file_write_all(fd, (struct span){ block, len }))
			return false;
	}
	return true;
}

/* Only root can give a file away. For other users the new file is theirs, as with any editor. */
static bool keep_owner(int fd, const struct stat *old)
{
	if (fchown(fd, old->st_uid, old->st_gid) == 0 || fchown(fd, (uid_t)-1, old->st_gid) == 0)
		return true;
	return errno == EPERM || errno == EINVAL;
}

static bool write_beside(const struct replacement *how)
{
	struct stat old;
	const bool keeps_attributes = !how->mode && stat(how->path, &old) == 0;
	mode_t mode = 0666;

	if (keeps_attributes)
		mode = old.st_mode & 07777;
	else if (how->mode)
		mode = how->mode;
	unlink(how->temp);
	autofd int fd = open(how->temp, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
	if (fd < 0)
		return false;
	if (keeps_attributes && (!keep_owner(fd, &old) || fchmod(fd, mode) != 0))
		return false;
	if (!write_parts(fd, how->parts, how->nparts, how->durability) ||
	    !write_stream(fd, how->rest))
		return false;
	return how->durability == FILE_CACHED || fsync(fd) == 0;
}

static bool discard_temp(const struct replacement *how, GError **err)
{
	error_set_errno(err, "cannot write %s", how->path);
	unlink(how->temp);
	return false;
}

bool file_stage(const struct replacement *how, GError **err)
{
	if (!write_beside(how))
		return discard_temp(how, err);
	return true;
}

bool file_install(const struct replacement *how, GError **err)
{
	if (rename(how->temp, how->path) != 0)
		return discard_temp(how, err);
	if (how->durability == FILE_DURABLE && !file_sync_parent(how->path))
		return fail_errno(err, "cannot sync the folder of %s", how->path);
	return true;
}

bool file_replace(const struct replacement *how, GError **err)
{
	return file_stage(how, err) && file_install(how, err);
}

bool file_make_folder(const char *path, int mode, GError **err)
{
	if (g_mkdir_with_parents(path, mode) != 0)
		return fail_errno(err, "cannot make %s", path);
	return true;
}

static bool make_parent(const char *path, GError **err)
{
	g_autofree char *folder = g_path_get_dirname(path);

	return file_make_folder(folder, 0700, err);
}

bool file_save(const char *path, struct span content, enum durability durability, GError **err)
{
	g_autofree char *temp = g_strdup_printf("%s.%d.tmp", path, (int)gettid());
	const struct replacement how = { path, temp, &content, 1, 0600, durability };

	return make_parent(path, err) && file_replace(&how, err);
}

int file_open_log(const char *path, GError **err)
{
	const int flags = O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC;
	int fd = open(path, flags, 0600);

	if (fd < 0 && errno == ENOENT && make_parent(path, NULL))
		fd = open(path, flags, 0600);
	if (fd < 0)
		error_set_errno(err, "cannot open %s", path);
	return fd;
}

static off_t end_of_last_line(int fd, off_t end)
{
	char block[4096];

	while (end > 0) {
		const off_t from = MAX(end - (off_t)sizeof(block), 0);
		if (pread(fd, block, (size_t)(end - from), from) != end - from)
			return -1;
		const char *newline = memrchr(block, '\n', (size_t)(end - from));
		if (newline)
			return from + (newline - block) + 1;
		end = from;
	}
	return end;
}

/* Removes what a crash left of a line. Returns the size of the log after that, or -1. */
static off_t begin_append(int fd, GError **err)
{
	const off_t size = lseek(fd, 0, SEEK_END), end = end_of_last_line(fd, size);

	if (end >= 0 && (end == size || ftruncate(fd, end) == 0))
		return end;
	error_set_errno(err, "cannot append");
	return -1;
}

static bool fail_append(int fd, off_t end, GError **err)
{
	error_set_errno(err, "cannot append");
	if (ftruncate(fd, end) != 0)
		g_prefix_error(err, "a part of a record may remain: ");
	return false;
}

bool file_append_line(int fd, struct span line, enum durability durability, GError **err)
{
	const off_t end = begin_append(fd, err);
	const struct span parts[] = { line, span_of("\n") };

	if (end < 0)
		return false;
	if (write_parts(fd, parts, COUNT(parts), durability) &&
	    (durability == FILE_CACHED || fdatasync(fd) == 0))
		return true;
	return fail_append(fd, end, err);
}

/* Adds the value to `pending`, which is written out and emptied whenever it is large. */
static bool write_json(int fd, GString *pending, const cJSON *value)
{
	const bool is_object = cJSON_IsObject(value);

	if (pending->len > 1 << 16) {
		if (!file_write_all(fd, span_of_string(pending)))
			return false;
		g_string_truncate(pending, 0);
	}
	if (!value->child) {
		json_append(pending, value);
		return true;
	}
	g_string_append_c(pending, is_object ? '{' : '[');
	for (const cJSON *item = value->child; item; item = item->next) {
		if (is_object) {
			json_append_string(pending, item->string);
			g_string_append_c(pending, ':');
		}
		if (!write_json(fd, pending, item))
			return false;
		if (item->next)
			g_string_append_c(pending, ',');
	}
	g_string_append_c(pending, is_object ? '}' : ']');
	return true;
}

bool file_write_json(int fd, const cJSON *value)
{
	g_autoptr(GString) pending = g_string_new(NULL);

	if (!write_json(fd, pending, value))
		return false;
	g_string_append_c(pending, '\n');
	return file_write_all(fd, span_of_string(pending));
}

bool file_append_json(int fd, const cJSON *value, GError **err)
{
	const off_t end = begin_append(fd, err);

	if (end < 0)
		return false;
	return file_write_json(fd, value) || fail_append(fd, end, err);
}

bool file_copy_content(int from, int to)
{
	ssize_t sent;

	do
		sent = sendfile(to, from, NULL, 1 << 24);
	while (sent > 0);
	return sent == 0;
}
