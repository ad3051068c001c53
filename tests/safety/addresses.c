/* Lists of hosts, where a name may lead, and what the proxy reads. Nothing here connects. */
#include "tests/harness.h"

#include "base/net/network.h"
#include "base/text.h"
#include "sandbox/network/address_rule.h"
#include "sandbox/network/proxy_request.h"
#include "sandbox/network/tunnel_frame.h"

static void assert_kind(const char *addresses, enum address_kind kind)
{
	g_auto(GStrv) texts = text_split(addresses, " ");
	struct in6_addr own[2], address;

	ck_assert(address_from_text("192.168.1.7", &own[0]));
	ck_assert(address_from_text("2001:db8::7", &own[1]));
	for (char **text = texts; *text; text++) {
		ck_assert(address_from_text(*text, &address));
		ck_assert_msg(address_classify(&address, own, COUNT(own)) == kind, "%s is not %s",
			      *text, address_kind_name(kind));
	}
}

START_TEST(a_name_leads_only_to_other_machines)
{
	assert_kind("127.0.0.1 127.255.255.254 0.0.0.0 0.1.2.3 :: ::1 ::ffff:127.0.0.1 ::127.0.0.1 "
		    "::ffff:0:127.0.0.1 64:ff9b::7f00:1 2002:7f00:1:: 192.168.1.7 "
		    "::ffff:192.168.1.7 64:ff9b::192.168.1.7 2001:db8::7",
		    ADDRESS_THIS_MACHINE);
	assert_kind("169.254.0.0 169.254.169.254 ::ffff:169.254.169.254 64:ff9b::a9fe:a9fe "
		    "2002:a9fe:a9fe::1 fe80::1 febf::1",
		    ADDRESS_LINK_LOCAL);
	assert_kind("100.100.100.200 168.63.129.16 192.0.0.192 fd00:ec2::254 fd20:ce::254",
		    ADDRESS_METADATA);
	assert_kind("224.0.0.1 239.255.255.255 255.255.255.255 ff02::1", ADDRESS_MULTICAST);
	assert_kind("1.0.0.0 126.255.255.255 128.0.0.0 169.253.255.255 169.255.0.0 223.255.255.255 "
		    "10.0.0.1 192.168.1.8 100.100.100.201 2001:db8::8 fd00::1 fec0::1 "
		    "64:ff9b::203.0.113.1",
		    ADDRESS_ELSEWHERE);
}
END_TEST

static bool suits(const char *address_text, const char *name_text, const char *listed)
{
	g_auto(HostEntry) address = { 0 };
	g_auto(HostEntry) name = { 0 };

	ck_assert(host_entry_parse(&address, address_text, HTTPS_PORT));
	ck_assert(host_entry_parse(&name, name_text, HTTPS_PORT));
	return address_suits_name(&address, &name, (const char *[]){ listed, NULL });
}

START_TEST(a_name_leads_into_a_private_network_only_if_the_user_expects_it)
{
	ck_assert(suits("203.0.113.1", "a.test", NULL));
	ck_assert(!suits("10.9.8.7", "a.test", NULL));
	ck_assert(!suits("[::ffff:192.168.1.1]", "a.test", NULL));
	ck_assert(!suits("[fd00::1]", "a.test", "b.test"));
	ck_assert(!suits("10.9.8.7:8443", "a.test:8443", "10.9.8.7"));
	ck_assert(suits("10.9.8.7", "a.test", "10.9.8.7"));
	ck_assert(suits("10.9.8.7", "a.test", "a.test"));
	ck_assert(suits("10.9.8.7", "wiki.lan", NULL));
}
END_TEST

START_TEST(only_the_users_own_settings_give_hosts_that_may_be_private)
{
	g_autoptr(cJSON) entry = json_parse(span_of("{\"network\": [\"a.test\"]}"), NULL);
	const struct network_policy task = network_of_task(entry);

	ck_assert_pstr_eq(network_union(task, network_of_url("https://b.test")).own_hosts,
			  "b.test");
	ck_assert_pstr_eq(network_of_agent(entry).own_hosts, "a.test");
}
END_TEST

START_TEST(an_entry_has_one_spelling)
{
	static const char *const cases[][2] = {
		{ "A.Test.", "a.test" },
		{ "a.test:443", "a.test" },
		{ "*.a.test:080", "*.a.test:80" },
		{ "[0:0::1]:443", "[::1]" },
		{ "10.0.0.1:8000", "10.0.0.1:8000" },
	};
	g_auto(GStrv) faulty = text_split(
		"*|*.|a.*.test|*a.test|.test|a..test|a.test..|a.test:|a.test:0|a.test:65536|"
		"a.test:+1|a.test/|me@a.test|a b|0x7f.1|2130706433|127.1|0177.0.0.1|*.0.0.1|::1|"
		"[::1|[fe80::1%eth0]|[a.test]|-a|caf\xc3\xa9.test",
		"|");

	for (size_t i = 0; i < COUNT(cases); i++) {
		g_autofree char *normal = host_entry_normal(cases[i][0]);
		ck_assert_pstr_eq(normal, cases[i][1]);
	}
	for (char **text = faulty; *text; text++)
		ck_assert_msg(!host_entry_normal(*text), "%s was taken", *text);
}
END_TEST

START_TEST(a_url_gives_a_host_or_a_service)
{
	ck_assert_pstr_eq(network_of_url("https://me:pw@A.test/v1").hosts, "a.test");
	ck_assert_pstr_eq(network_of_url("http://gpu/v1").hosts, "gpu:80");
	ck_assert_pstr_eq(network_of_url("http://[::1]:8080").services, "8080");
	ck_assert_pstr_eq(network_of_url("http://localhost:8080").hosts, NULL);
	ck_assert(!network_allows_any(network_of_url("https://*.test/")));
	ck_assert(!network_allows_any(network_of_url("")));
}
END_TEST

START_TEST(a_request_whose_target_or_end_is_unclear_is_refused)
{
	static const char *const heads[] = {
		"\n\n",
		"CONNECT *.a.test:443 HTTP/1.1\r\n\r\n",
		"CONNECT a.test:443 b.test HTTP/1.1\r\n\r\n",
		"GET http://a.test@b.test/ HTTP/1.1\r\n\r\n",
		"GET http://a.test#.b.test/ HTTP/1.1\r\n\r\n",
		"GET https://a.test/ HTTP/1.1\r\n\r\n",
		"GET http://a.test/ HTTP/1.1\r\nA: b\rHost: c\r\n\r\n",
		"GET http://a.test/ HTTP/1.1\r\nA: b\r\n Host: c\r\n\r\n",
		"PUT http://a.test/ HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n",
		"PUT http://a.test/ HTTP/1.1\r\nContent-Length : 1\r\n\r\n",
		"PUT http://a.test/ HTTP/1.1\r\nContent-Length: -1\r\n\r\n",
		"PUT http://a.test/ HTTP/1.1\r\nContent-Length: 9\r\nContent-Length: 0\r\n\r\n",
	};

	for (size_t i = 0; i < COUNT(heads); i++) {
		g_auto(ProxyRequest) request = { 0 };
		ck_assert_msg(!proxy_request_parse(&request, span_of(heads[i]), NULL),
			      "%s was taken", heads[i]);
	}
}
END_TEST

START_TEST(a_frame_carries_any_bytes_on_one_line)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(16);
	char bytes[FRAME_MOST_BYTES];

	for (int round = 0; round < 50; round++) {
		const size_t length = (size_t)g_rand_int_range(random, 1, FRAME_MOST_BYTES + 1);
		const guint channel = g_rand_int(random);
		g_autoptr(GString) line = g_string_new(NULL);
		struct frame frame;
		for (size_t i = 0; i < length; i++)
			bytes[i] = (char)g_rand_int(random);
		frame_append(line, FRAME_DATA, channel, (struct span){ bytes, length });
		ck_assert_uint_eq(strcspn(line->str, "\n"), line->len - 1);
		ck_assert_uint_le(line->len, FRAME_LONGEST_LINE);
		ck_assert(frame_parse(&frame, (struct span){ line->str, line->len - 1 }));
		ck_assert_uint_eq(frame.channel, channel);
		ck_assert_uint_eq(g_bytes_get_size(frame.data), length);
		ck_assert(memcmp(g_bytes_get_data(frame.data, NULL), bytes, length) == 0);
		g_bytes_unref(frame.data);
	}
}
END_TEST

void test_suite(TCase *tests)
{
	tcase_add_test(tests, a_name_leads_only_to_other_machines);
	tcase_add_test(tests, a_name_leads_into_a_private_network_only_if_the_user_expects_it);
	tcase_add_test(tests, only_the_users_own_settings_give_hosts_that_may_be_private);
	tcase_add_test(tests, an_entry_has_one_spelling);
	tcase_add_test(tests, a_url_gives_a_host_or_a_service);
	tcase_add_test(tests, a_request_whose_target_or_end_is_unclear_is_refused);
	tcase_add_test(tests, a_frame_carries_any_bytes_on_one_line);
}
