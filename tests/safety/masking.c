/* What counts as a secret, and what masking keeps true. Every token here is made up. */
#include "tests/harness.h"

#include "base/file.h"
#include "base/mask.h"
#include "base/text.h"
#include "config/secrets.h"
#include "worker/unmask.h"

#include <fcntl.h>

#define FILLER "q7Lm2Xv9Rt4Bn8Kd1Zs6Wp3Hj5Fc0Gy7Ua2E"
#define KEY_LINE                                                                                   \
	"-----BEGIN OPENSSH PRIVATE"                                                               \
	" KEY-----"
#define CERTIFICATE "-----BEGIN CERTIFICATE-----\n" FILLER "\n-----END CERTIFICATE-----\n"

static bool is_secret(const char *path, const char *content)
{
	test_write(path, content);
	return secret_file(AT_FDCWD, path);
}

START_TEST(names_are_judged_by_family)
{
	g_auto(GStrv) secret = text_split(
		".env .env~ .env-prod .env.local .env_old .env.production.bak prod.env prod.env.1 "
		"..env.swp #.env# .ENV .envrc credentials credentials.toml credentials.json.orig "
		"gcp-credentials.json secrets.prod.yaml client_secret_1.json id_rsa id_rsa.old "
		"id_ed25519_github deploy_rsa token.json .vault-token github_token api_key.txt "
		".netrc~ .npmrc server.key server.key.bak a.pem a.p12 prod.tfvars a.tfstate.backup "
		"kubeconfig home/.ssh/config .aws/config .docker/config.json",
		" ");
	g_auto(GStrv) plain = text_split(
		"token.c tokenizer.json tokens.json design-tokens.json special_tokens_map.json "
		"credentials.py secrets.go secrets.h test_rsa.c id_rsa.pub .ssh/id_rsa.pub ca.crt "
		".env.example .env.local.sample example.env secrets.example.yaml env.d.ts env.sh "
		"environment.yml keyboard.json locales/auth.json locales/password.json secrets.md "
		"secrets/mod.rs Makefile package.json",
		" ");

	for (char **name = secret; *name; name++)
		ck_assert_msg(is_secret(*name, "text\n"), "%s is let in", *name);
	for (char **name = plain; *name; name++)
		ck_assert_msg(!is_secret(*name, "text\n"), "%s is left out", *name);
}
END_TEST

START_TEST(content_is_judged_whatever_the_name)
{
	ck_assert(is_secret("notes", KEY_LINE "\n" FILLER "\n"));
	ck_assert(is_secret("a.json", "{\"key\": \"" KEY_LINE "\\n" FILLER "\"}"));
	ck_assert(is_secret("a.py", "t = 'gh"
				    "p_" FILLER "'"));
	ck_assert(is_secret(".env.example", "A=gh"
					    "p_xxxxxxxx" FILLER "\nB=s"
					    "k-" FILLER));
	ck_assert(is_secret("both.pem", CERTIFICATE KEY_LINE "\n" FILLER "\n"));
	ck_assert(is_secret("get-token", "#!/bin/sh\necho gl"
					 "pat-" FILLER));

	ck_assert(!is_secret("get-token", "#!/bin/sh\npass show token\n"));
	ck_assert(!is_secret("OPT_PASSWORD.3", ".\\\" Notice\n.TH OPT_PASSWORD 3\n"));
	ck_assert(is_secret("db_password.3", "hunter2\n"));
	ck_assert(!is_secret("ca.pem", CERTIFICATE));
	ck_assert(!is_secret("pem.c", "if (starts(s, \"" KEY_LINE "\\n\"))\n"));
	ck_assert(!is_secret("manual", "Set it to gh"
				       "p_xxxxxxxx" FILLER));
	ck_assert(!is_secret("style", "task-" FILLER));
}
END_TEST

static bool is_masked(const char *name, const char *value, const char *part)
{
	g_setenv(name, value, TRUE);
	g_auto(GStrv) known = secrets_known(&(struct config){ 0 });
	g_autofree char *shown = mask_copy_for_person(text_list(known), part);
	g_unsetenv(name);
	return !text_is(shown, part);
}

START_TEST(ordinary_values_are_not_masked)
{
	const char *const ordinary[] = { "postgres",   "password",   "minioadmin", "Development",
					 "not-needed", "dev_secret", "short1",	   "/run/key.pem" };
	const char *const secret[] = { "hunter2hunter2", "xkqzwvbnrt", "aBoCuDeFiG",
				       "correct-horse-battery", "83920174" };

	for (size_t i = 0; i < COUNT(ordinary); i++)
		ck_assert_msg(!is_masked("DB_PASSWORD", ordinary[i], ordinary[i]), "%s",
			      ordinary[i]);
	for (size_t i = 0; i < COUNT(secret); i++)
		ck_assert_msg(is_masked("DB_PASSWORD", secret[i], secret[i]), "%s", secret[i]);
	ck_assert(!is_masked("DB", "pg://postgres:postgres@db/a", "postgres:postgres"));
	ck_assert(is_masked("DB", "pg://me:swordfish@db/a", "me:swordfish"));
	ck_assert(is_masked("DB", "pg://me:hunter2hunter2@db/a", "hunter2hunter2"));
	ck_assert(is_masked("ANYTHING",
			    "gh"
			    "p_" FILLER,
			    "gh"
			    "p_" FILLER));
	ck_assert(is_masked("SSH_KEY", KEY_LINE "\n" FILLER "\n", FILLER));
	ck_assert(!is_masked("SSH_KEY", KEY_LINE "\n" FILLER "\n", KEY_LINE));
}
END_TEST

/* They start, end and contain one another. */
static const char *const secrets[] = { "xyxyzzyxzy-longer", "zzyxzy-l\"$", "xyxyzzyxzy", "xyxyxyxy",
				       NULL };

static GString *random_text(GRand *random)
{
	static const char *const others[] = {
		"x", "y", "z", "\n", "[secret]", "[secret:", "]", "[secret:0123456789ab]"
	};
	GString *text = g_string_new(NULL);

	for (int pieces = g_rand_int_range(random, 0, 30); pieces > 0; pieces--) {
		const char *secret = secrets[g_rand_int_range(random, 0, COUNT(secrets) - 1)];
		const int cut = g_rand_int_range(random, 0, (int)strlen(secret));
		switch (g_rand_int_range(random, 0, 4)) {
		case 0:
			g_string_append(text, secret);
			break;
		case 1:
			g_string_append_len(text, secret, cut);
			break;
		case 2:
			g_string_append(text, secret + cut);
			break;
		default:
			g_string_append(text, others[g_rand_int_range(random, 0, COUNT(others))]);
		}
	}
	return text;
}

static void assert_no_secret(const char *text)
{
	for (const char *const *secret = secrets; *secret; secret++)
		if (strstr(text, *secret))
			ck_abort_msg("%s is in: %s", *secret, text);
}

START_TEST(unmasking_gives_back_what_was_masked)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(11);
	const struct worker_context work = { .secrets = secrets };

	for (int i = 0; i < 2000; i++) {
		g_autoptr(GString) file = random_text(random);
		g_autoptr(GString) text = g_string_new(file->str);
		mask_for_model(secrets, text);
		assert_no_secret(text->str);
		g_autofree char *twice = mask_copy_for_model(secrets, text->str);
		ck_assert_str_eq(twice, text->str);
		ck_assert(unmask_change_has_mask(&(struct config){ 0 }, span_of_string(file),
						 span_of_string(text)) ==
			  !g_string_equal(file, text));
		ck_assert(unmask_text(&work, span_of_string(file), text, NULL));
		ck_assert_str_eq(text->str, file->str);
	}
}
END_TEST

START_TEST(a_stream_is_redacted_alike_however_it_is_cut)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(12);

	for (int i = 0; i < 2000; i++) {
		g_autoptr(GString) text = random_text(random);
		g_autoptr(GString) held = g_string_new(NULL);
		g_autoptr(GString) shown = g_string_new(NULL);
		for (size_t at = 0, step; at < text->len; at += step) {
			step = (size_t)g_rand_int_range(random, 1, 20);
			g_string_append_len(held, text->str + at,
					    (gssize)MIN(step, text->len - at));
			const gssize settled = (gssize)mask_settled_for_person(secrets, held);
			g_string_append_len(shown, held->str, settled);
			g_string_erase(held, 0, settled);
		}
		mask_for_person(secrets, held);
		g_string_append(shown, held->str);
		assert_no_secret(shown->str);
		mask_for_person(secrets, text);
		ck_assert_str_eq(shown->str, text->str);
	}
}
END_TEST

void test_suite(TCase *tests)
{
	tcase_add_test(tests, names_are_judged_by_family);
	tcase_add_test(tests, content_is_judged_whatever_the_name);
	tcase_add_test(tests, ordinary_values_are_not_masked);
	tcase_add_test(tests, unmasking_gives_back_what_was_masked);
	tcase_add_test(tests, a_stream_is_redacted_alike_however_it_is_cut);
}
