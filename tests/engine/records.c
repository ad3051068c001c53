/* Journal records come back from their stored form as they went in, and old ones still decode. */
#include "tests/harness.h"

#include "base/text.h"
#include "plan/pull/pull.h"
#include "plan/records/json.h"

#define SEEDS 3000

/* The arena owns all that a random record points to. */
struct maker {
	GRand *random;
	struct arena *arena;
};

static int pick(const struct maker *maker, int count)
{
	return g_rand_int_range(maker->random, 0, count);
}

static bool flip(const struct maker *maker)
{
	return pick(maker, 2) == 0;
}

/* It may be negative, as a usage record's differences are, and it may need more than 32 bits. */
static gint64 any_number(const struct maker *maker)
{
	return (gint64)(pick(maker, 2001) - 1000) * (1 + pick(maker, G_MAXINT));
}

static char *new_text(const struct maker *maker)
{
	static const char *const pieces[] = {
		"a", " ", "\n", "\"", "\\", "修", "🚀", "\x01", "null"
	};
	GString *text = g_string_new(NULL);

	for (int left = pick(maker, 6); left; left--)
		g_string_append(text, pieces[pick(maker, COUNT(pieces))]);
	return g_string_free(text, FALSE);
}

static char *new_optional_text(const struct maker *maker)
{
	return flip(maker) ? new_text(maker) : NULL;
}

static const char *optional_text(const struct maker *maker)
{
	g_autofree char *text = new_optional_text(maker);

	return arena_text(maker->arena, text);
}

static char **new_optional_list(const struct maker *maker)
{
	if (flip(maker))
		return NULL;

	const int count = pick(maker, 4);
	char **list = g_new0(char *, count + 1);
	for (int i = 0; i < count; i++)
		list[i] = new_text(maker);
	return list;
}

static struct report *new_report(const struct maker *maker)
{
	struct report *report = report_new(pick(maker, REPORT_UNREADABLE + 1), NULL);

	report->summary = new_optional_text(maker);
	report->cut = flip(maker);
	for (int left = pick(maker, 10); left; left--) {
		g_autofree char *text = new_text(maker);
		report_add_text(report, pick(maker, REPORT_LIST_COUNT), text);
	}
	report->claim_count = (guint)pick(maker, 3);
	report->claims = g_new(struct claim, report->claim_count);
	for (guint i = 0; i < report->claim_count; i++)
		report->claims[i] = (struct claim){ new_text(maker), new_text(maker), flip(maker) };
	report->need_count = (guint)pick(maker, 3);
	report->needs = g_new(struct need, report->need_count);
	for (guint i = 0; i < report->need_count; i++) {
		report->needs[i] = (struct need){ new_text(maker), new_text(maker), flip(maker) };
		if (report->needs[i].names_tokens)
			report->needs[i].tokens = any_number(maker);
	}
	return report;
}

static struct file_changes *new_files(const struct maker *maker)
{
	static const unsigned modes[] = { GIT_MODE_ABSENT, GIT_MODE_PLAIN, GIT_MODE_EXECUTABLE,
					  GIT_MODE_SYMLINK };
	static const enum file_change_kind kinds[] = { FILE_ADDED, FILE_MODIFIED, FILE_DELETED,
						       FILE_RETYPED };
	struct file_changes *files = file_changes_new();

	for (int left = pick(maker, 6); left; left--) {
		g_autofree char *name = new_text(maker);
		g_autofree char *path = g_strconcat("src/", name, NULL);
		g_autofree char *old_blob = new_optional_text(maker);
		g_autofree char *blob = new_text(maker);
		const struct file_change change = {
			.path = path,
			.kind = kinds[pick(maker, COUNT(kinds))],
			.old_mode = modes[pick(maker, COUNT(modes))],
			.mode = modes[pick(maker, COUNT(modes))],
			.old_blob = old_blob,
			.blob = blob,
			.added = pick(maker, 999),
			.removed = pick(maker, 999),
			.binary = flip(maker),
		};
		file_changes_add(files, &change);
	}
	return files;
}

static struct checks *new_checks(const struct maker *maker)
{
	struct checks *checks = checks_new();

	for (int left = pick(maker, 3); left; left--)
		checks_add(checks,
			   (struct check){ new_text(maker), new_text(maker), new_text(maker),
					   flip(maker), flip(maker), new_optional_text(maker),
					   (enum check_ending)pick(maker, 3),
					   (enum check_ending)pick(maker, 3),
					   (enum check_ending)pick(maker, 3) });
	for (int left = pick(maker, 3); left; left--) {
		g_autofree char *text = new_text(maker);
		checks_add_concern(checks, (enum concern_cause)pick(maker, 2), text);
	}
	return checks;
}

static void free_result(void *result)
{
	result_clear(result);
	g_free(result);
}

static const struct result *random_result(const struct maker *maker, gint64 at)
{
	struct result *result = g_new(struct result, 1);

	*result = (struct result){
		.at = at,
		.base = new_optional_text(maker),
		.tree = new_optional_text(maker),
		.ignored = new_optional_list(maker),
		.verified = new_optional_text(maker),
		.uncommitted = { new_optional_list(maker), pick(maker, 3) },
		.plan_rev = new_optional_text(maker),
	};
	if (flip(maker))
		result->report = new_report(maker);
	if (flip(maker))
		result->files = new_files(maker);
	if (flip(maker))
		result->checks = new_checks(maker);
	arena_keep(maker->arena, result, free_result);
	return result;
}

static char **optional_list(const struct maker *maker)
{
	char **list = new_optional_list(maker);

	arena_keep(maker->arena, list, (GDestroyNotify)g_strfreev);
	return list;
}

static const struct landing *random_landing(const struct maker *maker)
{
	const struct landing landing = {
		.from = optional_text(maker),
		.to = text_or(optional_text(maker), "a tree"),
		.branch = optional_text(maker),
		.head = optional_text(maker),
		.message = optional_text(maker),
		.why_no_commit = optional_text(maker),
		.by_policy = flip(maker),
		.undo = flip(maker),
		.uncommitted = { optional_list(maker), pick(maker, 3) },
	};

	return arena_copy(maker->arena, &landing, sizeof(landing));
}

static const struct pull *random_pull(const struct maker *maker)
{
	struct pull *pull = pull_new();

	arena_keep(maker->arena, pull, (GDestroyNotify)pull_free);
	pull->pushed = g_strdup(optional_text(maker));
	pull->pushing = g_strdup(optional_text(maker));
	return pull;
}

static cJSON *random_task(const struct maker *maker)
{
	g_autofree char *prompt = g_strdup_printf("Do step %d", pick(maker, 1000));

	return json_object("id", "a", "prompt", prompt, NULL);
}

static void fill_approve(const struct maker *maker, struct record *record)
{
	const struct approval_terms terms = { .by_policy = flip(maker),
					      .stacks = flip(maker),
					      .branch = optional_text(maker),
					      .detached_at = optional_text(maker),
					      .copy_setup = { (char *)optional_text(maker),
							      optional_list(maker) },
					      .project_checks = optional_list(maker) };
	g_autoptr(cJSON) json = cJSON_CreateObject();

	json_push(json, "tasks", random_task(maker));
	struct plan *plan = plan_new(json, NULL);
	arena_keep(maker->arena, plan, (GDestroyNotify)plan_unref);
	record->approve.plan = plan;
	record->approve.terms = arena_copy(maker->arena, &terms, sizeof(terms));
	record->approve.edit = flip(maker);
	record->approve.done = text_list(optional_list(maker));
}

static struct record random_record(const struct maker *maker, enum record_kind kind)
{
	static const enum state endings[] = { STATE_QUEUED, STATE_REVIEW,  STATE_BLOCKED,
					      STATE_FAILED, STATE_STOPPED, STATE_PASSED };
	struct record record = { kind, optional_text(maker), any_number(maker), flip(maker),
				 optional_text(maker) };

	switch (kind) {
	case RECORD_MADE:
		record.by_model = false;
		record.made =
			(struct journal_header){ pick(maker, 3), optional_text(maker), "model" };
		break;
	case RECORD_APPROVE:
		fill_approve(maker, &record);
		break;
	case RECORD_ASK:
		record.ask.kind = pick(maker, JOB_SUBAGENT + 1);
		record.ask.spec = random_task(maker);
		arena_keep(maker->arena, (cJSON *)record.ask.spec, (GDestroyNotify)cJSON_Delete);
		break;
	case RECORD_START:
		record.worker = optional_text(maker);
		break;
	case RECORD_BASE:
		record.base.base = optional_text(maker);
		record.base.tree = optional_text(maker);
		record.base.conflicts = text_list(optional_list(maker));
		break;
	case RECORD_USAGE:
		record.usage = (struct usage){ any_number(maker),	    any_number(maker),
					       any_number(maker),	    any_number(maker),
					       (pick(maker, 9) - 4) / 64.0, flip(maker) };
		break;
	case RECORD_SAY:
	case RECORD_QUESTION:
		record.text = optional_text(maker);
		break;
	case RECORD_HEARD:
		record.heard = any_number(maker);
		break;
	case RECORD_FINISH:
		record.finish = (struct finish){ .state = endings[pick(maker, COUNT(endings))],
						 .resumes = flip(maker),
						 .at_token_cap = flip(maker),
						 .stack_conflicts = flip(maker),
						 .lands = flip(maker),
						 .budget = 32768L * pick(maker, 3),
						 .result = random_result(maker, record.at) };
		break;
	case RECORD_AMEND:
		record.amended = random_result(maker, record.at);
		break;
	case RECORD_CHECKED:
		record.checked = random_result(maker, record.at);
		break;
	case RECORD_PULL:
		record.pull = random_pull(maker);
		break;
	case RECORD_DISPATCH:
		record.force = flip(maker);
		break;
	case RECORD_ALLOW:
		record.allowance_from = any_number(maker);
		break;
	case RECORD_HOLD:
		record.held = flip(maker);
		break;
	case RECORD_LANDING:
		record.landing = flip(maker) ? random_landing(maker) : NULL;
		break;
	case RECORD_PASS:
		record.by_hand = flip(maker);
		break;
	default:
		break;
	}
	return record;
}

/* These compare one member of `sent` and `back`. A plain test is used, since Check logs each
 * assertion. */
#define REQUIRE(condition) require((condition), #condition, __LINE__)
#define SAME(member) REQUIRE(sent->member == back->member)
#define SAME_TEXT(member) REQUIRE(text_is(sent->member, back->member))
#define SAME_LIST(member) REQUIRE(same_list(text_list(sent->member), text_list(back->member)))
#define BOTH_OR_NEITHER(member) REQUIRE(!sent->member == !back->member)

static guint32 current_seed;

static void require(bool holds, const char *condition, int line)
{
	if (!holds)
		ck_abort_msg("seed %u, line %d: %s", current_seed, line, condition);
}

static bool same_list(const char *const *sent, const char *const *back)
{
	if (!sent || !back)
		return sent == back;
	return g_strv_equal(sent, back);
}

static void compare_reports(const struct report *sent, const struct report *back)
{
	SAME(status);
	SAME_TEXT(summary);
	SAME(cut);
	for (int list = 0; list < REPORT_LIST_COUNT; list++)
		SAME_LIST(lists[list]);
	SAME(claim_count);
	for (guint i = 0; i < sent->claim_count; i++) {
		SAME_TEXT(claims[i].criterion);
		SAME_TEXT(claims[i].evidence);
		SAME(claims[i].passed);
	}
	SAME(need_count);
	for (guint i = 0; i < sent->need_count; i++) {
		SAME_TEXT(needs[i].kind);
		SAME_TEXT(needs[i].reason);
		SAME(needs[i].names_tokens);
		SAME(needs[i].tokens);
	}
}

static void compare_files(const struct file_changes *sent, const struct file_changes *back)
{
	SAME(count);
	for (guint i = 0; i < sent->count; i++) {
		SAME_TEXT(items[i].path);
		SAME(items[i].kind);
		SAME(items[i].old_mode);
		SAME(items[i].mode);
		SAME_TEXT(items[i].old_blob);
		SAME_TEXT(items[i].blob);
		SAME(items[i].added);
		SAME(items[i].removed);
		SAME(items[i].binary);
	}
}

static void compare_checks(const struct checks *sent, const struct checks *back)
{
	SAME(count);
	for (guint i = 0; i < sent->count; i++) {
		SAME_TEXT(items[i].command);
		SAME_TEXT(items[i].outcome);
		SAME_TEXT(items[i].output);
		SAME(items[i].passed);
		SAME(items[i].of_project);
		SAME_TEXT(items[i].boundary);
		SAME(items[i].before);
		SAME(items[i].new_tests);
		SAME(items[i].old_tests);
	}
	SAME(concern_count);
	for (guint i = 0; i < sent->concern_count; i++) {
		SAME(concerns[i].cause);
		SAME_TEXT(concerns[i].text);
	}
}

static void compare_results(const struct result *sent, const struct result *back)
{
	SAME(at);
	SAME_TEXT(base);
	SAME_TEXT(tree);
	SAME_LIST(ignored);
	SAME_TEXT(verified);
	SAME_LIST(uncommitted.paths);
	SAME(uncommitted.count);
	SAME_TEXT(plan_rev);
	BOTH_OR_NEITHER(report);
	BOTH_OR_NEITHER(files);
	BOTH_OR_NEITHER(checks);
	if (sent->report)
		compare_reports(sent->report, back->report);
	if (sent->files)
		compare_files(sent->files, back->files);
	if (sent->checks)
		compare_checks(sent->checks, back->checks);
}

static void compare_landings(const struct landing *sent, const struct landing *back)
{
	SAME(target.kind);
	SAME_TEXT(from);
	SAME_TEXT(to);
	SAME_TEXT(branch);
	SAME_TEXT(head);
	SAME_TEXT(message);
	SAME_TEXT(why_no_commit);
	SAME(by_policy);
	SAME(undo);
	SAME_LIST(uncommitted.paths);
	SAME(uncommitted.count);
}

static void compare_approvals(const struct record *sent, const struct record *back)
{
	REQUIRE(cJSON_Compare(sent->approve.plan->json, back->approve.plan->json, true));
	SAME(approve.terms->by_policy);
	SAME(approve.terms->stacks);
	SAME_TEXT(approve.terms->branch);
	SAME_LIST(approve.terms->project_checks);
	SAME_TEXT(approve.terms->copy_setup.command);
	SAME_LIST(approve.terms->copy_setup.copy_ignored);
	SAME(approve.edit);
	/* An empty list of cards means the same as none. */
	if (sent->approve.done && *sent->approve.done)
		REQUIRE(same_list(sent->approve.done, back->approve.done));
	else
		REQUIRE(!back->approve.done);
}

static void compare_records(const struct record *sent, const struct record *back)
{
	SAME(kind);
	SAME_TEXT(job);
	SAME(at);
	SAME(by_model);
	SAME_TEXT(reason);
	switch (sent->kind) {
	case RECORD_MADE:
		SAME(made.version);
		SAME_TEXT(made.created_at);
		SAME_TEXT(made.by);
		break;
	case RECORD_APPROVE:
		compare_approvals(sent, back);
		break;
	case RECORD_ASK:
		SAME(ask.kind);
		REQUIRE(cJSON_Compare(sent->ask.spec, back->ask.spec, true));
		break;
	case RECORD_START:
		SAME_TEXT(worker);
		break;
	case RECORD_BASE:
		SAME_TEXT(base.base);
		SAME_TEXT(base.tree);
		REQUIRE(same_list(sent->base.conflicts, back->base.conflicts));
		break;
	case RECORD_USAGE:
		SAME(usage.prompt);
		SAME(usage.cached);
		SAME(usage.cache_written);
		SAME(usage.output);
		SAME(usage.cost);
		SAME(usage.estimated);
		break;
	case RECORD_SAY:
	case RECORD_QUESTION:
		SAME_TEXT(text);
		break;
	case RECORD_HEARD:
		SAME(heard);
		break;
	case RECORD_FINISH:
		SAME(finish.state);
		SAME(finish.resumes);
		SAME(finish.at_token_cap);
		SAME(finish.lands);
		SAME(finish.stack_conflicts);
		SAME(finish.budget);
		compare_results(sent->finish.result, back->finish.result);
		break;
	case RECORD_AMEND:
		compare_results(sent->amended, back->amended);
		break;
	case RECORD_DISPATCH:
		SAME(force);
		break;
	case RECORD_ALLOW:
		SAME(allowance_from);
		break;
	case RECORD_HOLD:
		SAME(held);
		break;
	case RECORD_LANDING:
		BOTH_OR_NEITHER(landing);
		if (sent->landing)
			compare_landings(sent->landing, back->landing);
		break;
	case RECORD_CHECKED:
		compare_results(sent->checked, back->checked);
		break;
	case RECORD_PULL:
		SAME_TEXT(pull->pushed);
		SAME_TEXT(pull->pushing);
		break;
	case RECORD_PASS:
		SAME(by_hand);
		break;
	default:
		break;
	}
}

/* The JSON is freed before it returns, so the record must not point into it. */
static struct record decode(const char *line, struct arena *arena)
{
	g_auto(StoredRecord) stored = stored_record_parse(span_of(line));
	struct record record;

	REQUIRE(record_from_stored(&record, &stored, arena, NULL));
	return record;
}

START_TEST(a_record_comes_back_as_it_was_written)
{
	for (current_seed = 0; current_seed < SEEDS; current_seed++) {
		g_autoptr(GRand) random = g_rand_new_with_seed(current_seed);
		g_autoptr(Arena) arena = arena_new();
		const struct maker maker = { random, arena };
		const struct record sent = random_record(&maker, current_seed % RECORD_KIND_COUNT);
		g_autoptr(cJSON) json = record_json(&sent);
		g_autofree char *line = json_print(json);
		const struct record back = decode(line, arena);
		compare_records(&sent, &back);
	}
}
END_TEST

/* A member that is misspelt in both directions would pass the test above, but not this one. */
static const char *const stored[] = {
	"{'e':'made','createdAt':'c','by':'user','version':1,'at':1}",
	"{'e':'ask','job':'chat','duty':'chat','spec':{'title':'Chat'},'at':1}",
	"{'e':'start','worker':'m','job':'T-1','at':1}",
	"{'e':'base','base':'b','tree':'t','conflicts':['1 a'],'job':'T-1','at':1}",
	("{'e':'usage','prompt':3,'cached':2,'output':1,'cost':0.5,'estimated':true,"
	 "'job':'T-1','at':1}"),
	"{'e':'say','job':'T-1','by':'model','text':'t','at':1}",
	"{'e':'heard','count':1,'job':'T-1','at':1}",
	"{'e':'question','text':'q','job':'T-1','at':1}",
	("{'e':'finish','base':'b','tree':'t','files':[{'path':'a','status':'A','oldMode':'000000',"
	 "'mode':'100755','oldBlob':'0','blob':'1','binary':true,'added':0,'removed':0}],'ignored':"
	 "[],"
	 "'checks':[{'command':'c','outcome':'o','output':'p','pass':true}],'verified':'v',"
	 "'uncommitted':['u'],'uncommittedCount':1,'state':'review','reason':'r','lands':true,"
	 "'job':'T-1','at':1}"),
	("{'e':'finish','state':'queued','resumes':true,'budget':9,'atTokenCap':true,'rev':'r',"
	 "'job':'T-1','at':1}"),
	("{'e':'amend','report':{'status':'needs_more_context','summary':'s','cut':true,'blockers':"
	 "['b'],"
	 "'changedFiles':['c'],'findings':['f'],'evidence':['e'],'tests':['t'],'artifacts':['a'],"
	 "'nextSteps':['n'],'checks':[{'criterion':'c','evidence':'e','pass':false}],"
	 "'needs':[{'kind':'K','reason':'r','requestedContextTokens':5}]},'job':'T-1','at':1}"),
	"{'e':'wait','job':'T-1','reason':'r','at':1}",
	"{'e':'stop','job':'T-1','at':1}",
	"{'e':'resume','job':'T-1','at':1}",
	"{'e':'dispatch','job':'T-1','force':false,'at':1}",
	"{'e':'allow','from':7,'at':1}",
	"{'e':'hold','held':false,'at':1}",
	"{'e':'discard','at':1}",
	("{'e':'landing','job':'T-1','from':'f','to':'t','branch':'b','head':'h','message':'m',"
	 "'parts':[{'job':'T-1','to':'t','message':'m'}],"
	 "'noCommit':'n','byPolicy':true,'undo':true,'at':1}"),
	"{'e':'landing','job':'T-1','reason':'r','at':1}",
	"{'e':'pass','job':'T-1','reason':'r','byHand':true,'at':1}",
	"{'e':'unpass','job':'T-1','at':1}",
};

START_TEST(a_stored_record_is_written_again_with_the_same_members)
{
	g_autofree char *line = g_strdelimit(g_strdup(stored[_i]), "'", '"');
	g_autoptr(Arena) arena = arena_new();
	const struct record record = decode(line, arena);
	g_autoptr(cJSON) before = json_parse(span_of(line), NULL);
	g_autoptr(cJSON) after = record_json(&record);
	g_autofree char *again = json_print(after);

	ck_assert_msg(cJSON_Compare(before, after, true), "%s became %s", line, again);
}
END_TEST

START_TEST(absent_members_have_their_defaults)
{
	g_autoptr(Arena) arena = arena_new();
	const struct record finish = decode("{\"e\":\"finish\"}", arena);

	ck_assert_int_eq(finish.finish.state, STATE_FAILED);
	ck_assert(!finish.finish.result->report && !finish.finish.result->files);
	ck_assert(decode("{\"e\":\"hold\"}", arena).held);
	ck_assert(!decode("{\"e\":\"landing\",\"from\":\"f\"}", arena).landing);
}
END_TEST

START_TEST(readers_of_one_line_share_its_result)
{
	const char *line = "{\"e\":\"finish\",\"tree\":\"a\",\"at\":1}";
	const char *other_line = "{\"e\":\"finish\",\"tree\":\"b\",\"at\":1}";
	struct arena *first = arena_new();
	g_autoptr(Arena) second = arena_new();
	const struct result *result = decode(line, first).finish.result;

	ck_assert_ptr_eq(decode(line, second).finish.result, result);
	ck_assert_str_eq(decode(other_line, second).finish.result->tree, "b");
	arena_unref(first);
	ck_assert_str_eq(result->tree, "a");
}
END_TEST

void test_suite(TCase *tests)
{
	tcase_add_test(tests, a_record_comes_back_as_it_was_written);
	tcase_add_loop_test(tests, a_stored_record_is_written_again_with_the_same_members, 0,
			    COUNT(stored));
	tcase_add_test(tests, absent_members_have_their_defaults);
	tcase_add_test(tests, readers_of_one_line_share_its_result);
}
