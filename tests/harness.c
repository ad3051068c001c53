#include "tests/harness.h"

#include "base/file.h"

#include <signal.h>
#include <unistd.h>

static char *scratch;

static void enter_home(void)
{
	g_autofree char *home = g_build_filename(scratch, "XXXXXX", NULL);
	g_autofree char *config = g_strconcat(g_mkdtemp(home), "/config", NULL);
	g_autofree char *state = g_strconcat(home, "/state", NULL);

	g_setenv("HOME", home, TRUE);
	g_setenv("XDG_CONFIG_HOME", config, TRUE);
	g_setenv("XDG_STATE_HOME", state, TRUE);
	ck_assert_int_eq(chdir(home), 0);
}

void test_write(const char *path, const char *content)
{
	g_autoptr(GError) error = NULL;

	assert_ok(file_save(path, span_of(content), FILE_CACHED, &error), error);
}

char *test_read(const char *path)
{
	g_autoptr(GError) error = NULL;
	char *content = NULL;

	assert_ok(g_file_get_contents(path, &content, NULL, &error), error);
	return content;
}

int main(int argc, char **argv)
{
	static const char *const unset[] = { "DEEPSEEK_API_KEY", "OPENAI_API_KEY",
					     "OPENAI_BASE_URL", "GITHUB_TOKEN", "GITLAB_TOKEN" };
	Suite *suite = suite_create(argc ? argv[0] : "tests");
	TCase *tests = tcase_create("all");

	signal(SIGPIPE, SIG_IGN);
	for (size_t i = 0; i < COUNT(unset); i++)
		g_unsetenv(unset[i]);
	scratch = g_dir_make_tmp("dshboard-test-XXXXXX", NULL);
	tcase_add_checked_fixture(tests, enter_home, NULL);
	test_suite(tests);
	suite_add_tcase(suite, tests);

	SRunner *runner = srunner_create(suite);
	srunner_run_all(runner, CK_ENV);
	const int failed = srunner_ntests_failed(runner);
	srunner_free(runner);
	file_remove_tree(scratch);
	g_free(scratch);
	return failed ? 1 : 0;
}
