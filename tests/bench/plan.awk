# Prints a plan of `count` tasks as YAML, drawn from `seed`. With kind=commands each task runs
# `true`. With kind=prompts each is for a model, with texts of usual length, and `writers` in a
# hundred have scopes.
function words(count,    text) {
	text = vocabulary[1 + int(rand() * known)]
	while (--count > 0)
		text = text " " vocabulary[1 + int(rand() * known)]
	return text
}

BEGIN {
	srand(seed)
	known = split("add the parser for each request and keep old tests passing when a file is missing", vocabulary)
	print "tasks:"
	for (task = 1; task <= count; task++) {
		printf "- { id: %d", task
		if (kind == "commands") {
			printf ", run: \"true\""
		} else {
			printf ", title: %s, prompt: %s", words(6), words(30 + int(rand() * 60))
			printf ", acceptance: [%s, %s]", words(10), words(10)
			if (rand() * 100 < writers)
				printf ", writeScopes: [src/part%d, tests/part%d]", task, task
		}
		if (task > 4)
			printf ", dependsOn: %d", 1 + int(rand() * (task - 1))
		print " }"
	}
}
