/*
 * Both ends of a connection, for tests of the sandbox's network. It uses only 127.0.0.1.
 *
 *   serve FOLDER     a server, which also stands in for the user's own proxy. It writes its port to
 *                    FOLDER/port and every head to FOLDER/heads. A path or host with "hang" gets no
 *                    answer, /bytes/N gets that many, and any other "hello" and the request's body.
 *   send PORT        sends standard input, and prints the answer
 *   ask PORT         the same for a server that would take the end of the input for a hang-up
 *   crowd PORT N     opens N connections that say nothing, and prints the answer to one more
 *   first PORT [TO]  the median ms to the first byte of an answer, by CONNECT if TO is given
 *   speed PORT [TO]  the MB/s of a download
 */
#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define HEAD_BYTES 65536
#define ROUNDS 201
#define DOWNLOAD_MB 1000

static char block[1 << 18];

static void require(bool holds, const char *what)
{
	if (holds)
		return;
	perror(what);
	exit(1);
}

static struct sockaddr_in loopback(int port)
{
	return (struct sockaddr_in){ AF_INET, htons((uint16_t)port), { htonl(INADDR_LOOPBACK) } };
}

static void put(int fd, const char *bytes, size_t length)
{
	while (length > 0) {
		const ssize_t written = write(fd, bytes, length);
		if (written < 0)
			return;
		bytes += written;
		length -= (size_t)written;
	}
}

/* Returns the number of bytes. A `to` of -1 drops them. */
static long copy(int from, int to, long most)
{
	long total = 0;

	while (total < most) {
		const ssize_t got = read(from, block, sizeof(block));
		if (got <= 0)
			break;
		if (to >= 0)
			put(to, block, (size_t)got);
		total += got;
	}
	return total;
}

static void read_head(int fd, char *head)
{
	size_t length = 0;

	do
		require(length < HEAD_BYTES - 1 && read(fd, head + length++, 1) == 1, "head");
	while (length < 4 || memcmp(head + length - 4, "\r\n\r\n", 4) != 0);
	head[length] = '\0';
}

static void answer(int client)
{
	char head[HEAD_BYTES];
	FILE *heads = fopen("heads", "a");

	for (;;) {
		read_head(client, head);
		fputs(head, heads);
		fflush(heads);
		if (strstr(head, "hang"))
			_exit(copy(client, -1, __LONG_MAX__) > 0);
		if (strncmp(head, "CONNECT", 7) != 0)
			break;
		dprintf(client, "HTTP/1.0 200 OK\r\n\r\n");
	}

	const char *bytes = strstr(head, "/bytes/"), *length = strstr(head, "Content-Length:");
	dprintf(client, "HTTP/1.0 200 OK\r\n\r\n%s", bytes ? "" : "hello\n");
	for (long left = bytes ? atol(bytes + 7) : 0; left > 0; left -= (long)sizeof(block))
		put(client, block, left < (long)sizeof(block) ? (size_t)left : sizeof(block));
	if (length)
		copy(client, client, atol(length + 15));
	/* Whatever else arrives is recorded, so that a test can see that nothing does. */
	shutdown(client, SHUT_WR);
	copy(client, fileno(heads), __LONG_MAX__);
}

static void serve(const char *folder)
{
	struct sockaddr_in address = loopback(0);
	socklen_t size = sizeof(address);
	const int listener = socket(AF_INET, SOCK_STREAM, 0);

	require(bind(listener, (struct sockaddr *)&address, size) == 0 &&
			listen(listener, 1024) == 0,
		"listen");
	getsockname(listener, (struct sockaddr *)&address, &size);
	require(chdir(folder) == 0, folder);

	FILE *port = fopen("port", "w");
	fprintf(port, "%d\n", ntohs(address.sin_port));
	fclose(port);
	signal(SIGCHLD, SIG_IGN);
	for (;;) {
		const int client = accept(listener, NULL, NULL);
		if (client >= 0 && fork() == 0) {
			answer(client);
			_exit(0);
		}
		close(client);
	}
}

static int dial(const char *port)
{
	const struct sockaddr_in address = loopback(atoi(port));
	const int fd = socket(AF_INET, SOCK_STREAM, 0);

	require(connect(fd, (const struct sockaddr *)&address, sizeof(address)) == 0, "connect");
	setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
	return fd;
}

static void send_input(const char *port)
{
	const int server = dial(port);

	/* The answer may come while the input is still being sent. */
	if (fork() == 0) {
		signal(SIGPIPE, SIG_DFL);
		copy(STDIN_FILENO, server, __LONG_MAX__);
		_exit(shutdown(server, SHUT_WR) != 0);
	}
	copy(server, STDOUT_FILENO, __LONG_MAX__);
}

static double now_ms(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec * 1e3 + (double)time.tv_nsec / 1e6;
}

static int request(const char *port, const char *to, long bytes)
{
	const int server = dial(port);
	char head[HEAD_BYTES];

	if (to) {
		dprintf(server, "CONNECT %s HTTP/1.1\r\n\r\n", to);
		read_head(server, head);
		require(strstr(head, " 200 "), head);
	}
	dprintf(server, "GET /bytes/%ld HTTP/1.0\r\n\r\n", bytes);
	return server;
}

static int compare_times(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

static void time_first_byte(const char *port, const char *to)
{
	double times[ROUNDS];

	for (int i = 0; i < ROUNDS; i++) {
		const double began = now_ms();
		const int server = request(port, to, 1);
		require(copy(server, -1, 1) > 0, "answer");
		times[i] = now_ms() - began;
		close(server);
	}
	qsort(times, ROUNDS, sizeof(*times), compare_times);
	printf("%.3f\n", times[ROUNDS / 2]);
}

static void time_download(const char *port, const char *to)
{
	const long bytes = DOWNLOAD_MB * 1000000L;
	const double began = now_ms();

	require(copy(request(port, to, bytes), -1, __LONG_MAX__) > bytes, "download");
	printf("%.0f\n", DOWNLOAD_MB * 1e3 / (now_ms() - began));
}

int main(int argc, char **argv)
{
	require(argc >= 3, "arguments");
	signal(SIGPIPE, SIG_IGN);
	if (strcmp(argv[1], "serve") == 0)
		serve(argv[2]);
	if (strcmp(argv[1], "send") == 0)
		send_input(argv[2]);
	if (strcmp(argv[1], "ask") == 0) {
		const int server = dial(argv[2]);
		copy(STDIN_FILENO, server, __LONG_MAX__);
		copy(server, STDOUT_FILENO, __LONG_MAX__);
	}
	if (strcmp(argv[1], "first") == 0)
		time_first_byte(argv[2], argv[3]);
	if (strcmp(argv[1], "speed") == 0)
		time_download(argv[2], argv[3]);
	if (strcmp(argv[1], "crowd") == 0) {
		for (int i = atoi(argv[3]); i > 0; i--)
			dial(argv[2]);
		copy(dial(argv[2]), STDOUT_FILENO, __LONG_MAX__);
	}
	return 0;
}
