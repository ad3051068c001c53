/* The less obvious forms of secrets, and what only looks like them. Every value is made up. */
#include "tests/harness.h"

#include "base/file.h"
#include "base/log.h"
#include "base/mask.h"
#include "base/text.h"
#include "config/secrets.h"

#include <fcntl.h>

#define FILLER "q7Lm2Xv9Rt4Bn8Kd1Zs6Wp3Hj5Fc0Gy7Ua2E"
#define PASSWORD "Xk29fmq0Lp3zz"

static bool is_secret(const char *path, const char *content)
{
	test_write(path, content);
	return secret_file(AT_FDCWD, path);
}

START_TEST(names_of_logins_and_histories)
{
	g_auto(GStrv) secret = text_split(
		".vault_pass .vault-password.txt secrets/db_password secrets/stripe db_password "
		"env.production auth.json .codex/auth.json local.settings.json .bash_history "
		".psql_history cookies.txt wg0.conf secret.txt secret_key.txt client_secret.txt "
		"secret-db.yaml .github/workflows/.env locales/.env",
		" ");
	g_auto(GStrv) plain = text_split(
		".env.d.ts .github/workflows/secret-scan.yml .github/workflows/rotate-secrets.yml "
		"secret_santa.txt secret-scanning.yml secrets/README i18n/de/auth.json "
		"reset_password.html cookies.js history.txt settings.json",
		" ");

	for (char **name = secret; *name; name++)
		ck_assert_msg(is_secret(*name, "text\n"), "%s is let in", *name);
	for (char **name = plain; *name; name++)
		ck_assert_msg(!is_secret(*name, "text\n"), "%s is left out", *name);
}
END_TEST

static bool is_secret_in_base64(const char *label)
{
	g_autofree char *pem = g_strdup_printf("-----BEGIN %s-----\n" FILLER "\n", label);
	g_autofree char *encoded = g_base64_encode((const guchar *)pem, strlen(pem));

	return is_secret("cluster", encoded);
}

START_TEST(keys_in_other_spellings)
{
	g_autofree char *literals =
		g_strdup_printf("\"-----BEGIN %s KEY-----\\n\" +\n  \"" FILLER "\\n\"", "PRIVATE");

	ck_assert(is_secret("a.js", literals));
	ck_assert(is_secret_in_base64("PRIVATE KEY"));
	ck_assert(is_secret_in_base64("RSA PRIVATE KEY"));
	ck_assert(is_secret_in_base64("EC PRIVATE KEY"));
	ck_assert(is_secret_in_base64("OPENSSH PRIVATE KEY"));
	ck_assert(!is_secret_in_base64("CERTIFICATE"));
	ck_assert(!is_secret_in_base64("PUBLIC KEY"));
	ck_assert(is_secret("vpn", "PrivateKey = " FILLER "abcdefg="));
}
END_TEST

START_TEST(a_token_in_utf16)
{
	const char *const encodings[] = { "UTF-16", "UTF-16LE", "UTF-16BE" };

	for (size_t i = 0; i < COUNT(encodings); i++) {
		gsize len;
		g_autofree char *text =
			g_convert("t=ghp_" FILLER, -1, encodings[i], "UTF-8", NULL, &len, NULL);
		ck_assert(g_file_set_contents("notes", text, (gssize)len, NULL));
		ck_assert_msg(secret_file(AT_FDCWD, "notes"), "%s", encodings[i]);
	}
}
END_TEST

START_TEST(urls_that_let_one_in)
{
	ck_assert(is_secret("a", "url: postgres://app:" PASSWORD "@db.internal/app"));
	ck_assert(is_secret("a", "https://hooks.slack.com/services/T01234ABCD/B01234ABCD/" FILLER));
	ck_assert(!is_secret("a", "postgres://app:" PASSWORD "@db.example.com/app"));
	ck_assert(!is_secret("a", "postgres://postgres:postgres@db/app"));
	ck_assert(!is_secret("a", "postgres://app:changeme123@db/app"));
	ck_assert(!is_secret("a", "postgres://app:${S3_PASS_WORD}@db/app"));
	ck_assert(!is_secret("a", "http://localhost:8080/v1a/users/me@host"));
}
END_TEST

START_TEST(a_password_in_a_settings_file)
{
	ck_assert(is_secret("env.sh", "export DB_PASSWORD=" PASSWORD "\n"));
	ck_assert(is_secret("env.sh.bak", "DB_PASS='" PASSWORD "' # mine\n"));
	ck_assert(is_secret("settings/dev.py", "DB = {'PASSWORD': '" PASSWORD "'}\n"));
	ck_assert(is_secret("config.php", "define('DB_PASSWORD', '" PASSWORD "');\n"));
	ck_assert(is_secret("app.properties", "db.password=" PASSWORD "\r\n"));
	ck_assert(is_secret("compose.yml", "- 'DB_PASSWORD=" PASSWORD "'\n"));
	ck_assert(is_secret("app.toml", "password = 'changeme1'\napi_key = '" PASSWORD "'\n"));
	ck_assert(is_secret("local_settings.py", "DEBUG = True\n"));
	ck_assert(is_secret("wp-config.php.bak", "<?php\n"));
}
END_TEST

START_TEST(code_tests_and_placeholders_hold_no_password)
{
	g_auto(GStrv) paths = text_split("login.py deploy.sh test_settings.py tests/app.yml "
					 "env.example.sh wp-config-sample.php",
					 " ");
	g_auto(GStrv) values = text_split("$S3_PASSWORD '${S3_PASSWORD}' read_s3_password() "
					  "settings.s3_password postgres postgres16 changeme4now "
					  "/run/s3cr3ts/db 86400000",
					  " ");

	for (char **path = paths; *path; path++)
		ck_assert_msg(!is_secret(*path, "DB_PASSWORD='" PASSWORD "'\n"), "%s", *path);
	for (char **value = values; *value; value++) {
		g_autofree char *line = g_strdup_printf("DB_PASSWORD=%s\n", *value);
		ck_assert_msg(!is_secret("settings.py", line), "%s", line);
	}
}
END_TEST

START_TEST(passwords_in_other_forms_of_settings)
{
	ck_assert(is_secret("db.json", "{\"Main\": \"Server=db;Password=" PASSWORD ";Pool=1\"}"));
	ck_assert(is_secret("web.config", "<add connectionString=\"Uid=sa;Pwd=" PASSWORD "\"/>"));
	ck_assert(is_secret("web.config", "<add key=\"ApiKey\" value=\"" PASSWORD "\"/>"));
	ck_assert(is_secret("settings.xml", "<password>" PASSWORD "</password>"));
	ck_assert(is_secret("site.xml", "<name>db.password</name>\n<value>" PASSWORD "</value>"));
	ck_assert(is_secret("redis.conf", "requirepass " PASSWORD "\n"));
	ck_assert(is_secret("db.json", "{\"db\":{\"password\":\"" PASSWORD "\"}}"));
	ck_assert(is_secret("pod.yaml", "- name: DB_PASSWORD\n  value: " PASSWORD "\n"));
	ck_assert(is_secret("a.yml", "db: { password: " PASSWORD ", user: a }\n"));
	ck_assert(is_secret("a.yml", "db: { user: a, password: " PASSWORD " }\n"));
	ck_assert(is_secret("a.yml", "password: \"Xk29f{mq0Lp\"\n"));
	ck_assert(is_secret(".env.example", "PASSWORD=" PASSWORD "\n"));
	ck_assert(!is_secret(".env.example", "PASSWORD=your-password\n"));
	ck_assert(is_secret("Dockerfile", "ARG DB_PASSWORD=" PASSWORD "\n"));
	ck_assert(is_secret("Dockerfile.dev", "ENV DB_PASSWORD " PASSWORD "\n"));
	ck_assert(is_secret("db.Dockerfile", "ENV DB_PASSWORD=" PASSWORD " \\\n  A=b\n"));
	ck_assert(is_secret("Containerfile", "ENV DB_PASSWORD=" PASSWORD " A=b\n"));
	ck_assert(!is_secret("Dockerfile", "ARG S3_PASSWORD\nENV DB_PASSWORD=$S3_PASSWORD\n"));
	ck_assert(is_secret("a.yml", "secret: q7Lm2/Xv9Rt4/Bn8Kd1\n"));
	ck_assert(is_secret("a.yml", "secret: " PASSWORD "\n"));
	ck_assert(is_secret("a.yml", "password: correct-horse7-battery\n"));
}
END_TEST

START_TEST(references_and_labels_are_no_passwords)
{
	static const char *const lines[] = {
		"existingSecret: pg15auth",
		"existingSecretKey: s3Password",
		"tlsSecret: \"k8s-tls-v2-cert\"",
		"secretName: pg15-auth",
		"secret: projects/123/secrets/db1",
		"secret: prod/eu1/db",
		"secret: arn:aws:secretsmanager:eu-west-1:907861:secret:db-Ab3dEf",
		"secret = \"env(S3_SECRET)\"",
		"login.password=Contrase\\u00f1a",
		"login.password=\\u5bc6\\u7801\\u81f3\\u5c118",
		"\"password\": \"密码至少8位a\"",
		"\"gtoken\": \"7.0.0-rc1\"",
		"db: { password: s3Password, user: a }",
		"<password>${env.S3_PASSWORD}</password>",
		"password: \"a{{s3.password}}\"",
		"- name: DB_PASSWORD\n  valueFrom: { secretKeyRef: { name: pg15-auth } }",
	};

	for (size_t i = 0; i < COUNT(lines); i++)
		ck_assert_msg(!is_secret("values.yml", lines[i]), "%s", lines[i]);
}
END_TEST

static bool is_added(const char *before, const char *after)
{
	test_write("a.yml", after);
	return secret_added_to_file(AT_FDCWD, "a.yml", PASSWORDS_COUNT, span_of(before));
}

START_TEST(a_secret_is_new_unless_the_earlier_version_has_it)
{
	static const char *const forms[][2] = {
		{ "ghp_" FILLER, "\n" },
		{ "password: " PASSWORD, "\n" },
		{ "pg://app:" PASSWORD, "@db/app\n" },
		{ "-----BEGIN RSA PRIVATE "
		  "KEY-----\n" FILLER "\n" FILLER,
		  "\n-----END RSA PRIVATE KEY-----\n" },
	};

	for (size_t i = 0; i < COUNT(forms); i++) {
		g_autofree char *one = g_strconcat(forms[i][0], "1", forms[i][1], NULL);
		g_autofree char *other = g_strconcat(forms[i][0], "2", forms[i][1], NULL);
		g_autofree char *edited = g_strconcat("first\n", one, "last\n", NULL);
		g_autofree char *both = g_strconcat(one, other, NULL);
		ck_assert_msg(!is_added(one, edited), "%s", one);
		ck_assert_msg(is_added(one, other), "%s", one);
		ck_assert_msg(is_added(one, both), "%s", one);
	}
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

START_TEST(the_secret_part_of_a_value_is_masked)
{
	ck_assert(is_masked("SENTRY_DSN", "https://3f9a1c7e5b2d48e6a0c4@host/1",
			    "3f9a1c7e5b2d48e6a0c4"));
	ck_assert(is_masked("AUTH_HEADER", "Bearer " FILLER, FILLER));
	ck_assert(is_masked("H", "Authorization: Basic " FILLER, FILLER));
	ck_assert(is_masked("CONN", "Server=x;Password=" PASSWORD ";Pooling=true", PASSWORD));
	ck_assert(is_masked("CONN", "host=x password=" PASSWORD " user=me", PASSWORD));
	ck_assert(is_masked("JDBC", "jdbc:pg://x/a?password=" PASSWORD "&ssl=1", PASSWORD));
	ck_assert(!is_masked("REMOTE", "ssh://continuousdeployment@host", "continuousdeployment"));
	ck_assert(!is_masked("CONN", "Server=x;Password=postgres;", "Password=postgres"));
	ck_assert(!is_masked("TITLE", "Basic configuration", "Basic configuration"));
}
END_TEST

START_TEST(other_spellings_of_a_value_are_masked)
{
	ck_assert(is_masked("DB_PASSWORD", "Xk2\"9f\\m/q0Lp", "Xk2\\\"9f\\\\m/q0Lp"));
	ck_assert(is_masked("DB_PASSWORD", "Xk29fm/q0Lp", "Xk29fm\\/q0Lp"));
	ck_assert(is_masked("DB_PASSWORD", "Xk29@fm/q0Lp", "Xk29%40fm%2Fq0Lp"));
	ck_assert(is_masked("DB", "pg://me:Xk29%40fmq0Lp@db/a", "Xk29@fmq0Lp"));
}
END_TEST

START_TEST(a_name_is_no_secret)
{
	ck_assert(!is_masked("KEY_FILE", "linenoise.c", "linenoise.c"));
	ck_assert(!is_masked("CACHE_KEY", "linenoise-v2", "linenoise-v2"));
	ck_assert(!is_masked("AWS_SECRET_NAME", "prod-db-main", "prod-db-main"));
	ck_assert(is_masked("REDIS_CACHE_KEY", FILLER, FILLER));
	ck_assert(is_masked("API_KEY", "prod-db-main", "prod-db-main"));
}
END_TEST

START_TEST(colour_codes_hide_nothing_from_the_mask_of_a_log)
{
	const char *const secrets[] = { PASSWORD, NULL };
	const char output[] = "a \033[01;31m\033[KXk2\033[m9fm\033]8;;link\033\\q0\0Lp3zz b\n";
	const size_t len = sizeof(output) - 1;

	for (size_t cut = 0; cut < len; cut++) {
		g_autofree char *path = g_strdup_printf("logs/%zu", cut);
		struct job_log *log = log_open(path, secrets, NULL);
		log_write(log, LOG_OUTPUT, (struct span){ output, cut });
		log_write(log, LOG_OUTPUT, (struct span){ output + cut, len - cut });
		log_close(log);
		g_autofree char *text = file_read_text(path, 1000, NULL);
		ck_assert_str_eq(text + 1, "a [secret] b\n");
	}
}
END_TEST

START_TEST(a_placeholder_is_known_without_its_brackets)
{
	const char *const secrets[] = { PASSWORD, NULL };
	g_autofree char *whole = mask_copy_for_model(secrets, PASSWORD);
	g_autofree char *bare = g_strndup(whole + 1, strlen(whole) - 2);
	g_autofree char *text = g_strdup_printf("%s, [%s, secret:0123456789ab]", whole, bare);
	g_autofree char *redacted = placeholders_redacted(text);

	ck_assert_str_eq(mask_placeholder_value(secrets, mask_find_placeholder(span_of(bare))),
			 PASSWORD);
	ck_assert_str_eq(redacted, "[secret], [[secret], secret:0123456789ab]");
}
END_TEST

void test_suite(TCase *tests)
{
	tcase_add_test(tests, names_of_logins_and_histories);
	tcase_add_test(tests, keys_in_other_spellings);
	tcase_add_test(tests, a_token_in_utf16);
	tcase_add_test(tests, urls_that_let_one_in);
	tcase_add_test(tests, a_password_in_a_settings_file);
	tcase_add_test(tests, code_tests_and_placeholders_hold_no_password);
	tcase_add_test(tests, passwords_in_other_forms_of_settings);
	tcase_add_test(tests, references_and_labels_are_no_passwords);
	tcase_add_test(tests, a_secret_is_new_unless_the_earlier_version_has_it);
	tcase_add_test(tests, the_secret_part_of_a_value_is_masked);
	tcase_add_test(tests, other_spellings_of_a_value_are_masked);
	tcase_add_test(tests, a_name_is_no_secret);
	tcase_add_test(tests, colour_codes_hide_nothing_from_the_mask_of_a_log);
	tcase_add_test(tests, a_placeholder_is_known_without_its_brackets);
}
