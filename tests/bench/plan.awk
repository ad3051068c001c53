# Prints a plan of `count` tasks as YAML, drawn from `seed`. All but the first four depend on an
# earlier one. Each task runs `true`. With kind=prompts each is for a model instead, with texts of
# usual length, and a fifth of them write.
function words(wanted,    text) {
	text = vocabulary[1 + int(rand() * known)]
	while (--wanted > 0)
		text = text " " vocabulary[1 + int(rand() * known)]
	return text
}

function print_prompt(task) {
	printf ", title: %s, prompt: %s", words(6), words(30 + int(rand() * 60))
	printf ", acceptance: [%s, %s]", words(10), words(10)
	if (rand() < 0.2)
		printf ", writeScopes: [src/part%d, tests/part%d]", task, task
}

BEGIN {
	srand(seed)
	known = split("add the parser for each request and keep old tests passing when a file is missing", vocabulary)
	print "tasks:"
	for (task = 1; task <= count; task++) {
		printf "- { id: %d", task
		if (kind == "prompts")
			print_prompt(task)
		else
			printf ", run: \"true\""
		if (task > 4)
			printf ", dependsOn: %d", 1 + int(rand() * (task - 1))
		print " }"
	}
}
