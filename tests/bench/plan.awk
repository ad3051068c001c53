# Prints a plan of `count` tasks as YAML. Each task runs `true`, and all but the first four depend
# on an earlier one that is drawn from `seed`.
BEGIN {
	srand(seed)
	print "tasks:"
	for (task = 1; task <= count; task++) {
		printf "- { id: %d, run: \"true\"", task
		if (task > 4)
			printf ", dependsOn: %d", 1 + int(rand() * (task - 1))
		print " }"
	}
}
