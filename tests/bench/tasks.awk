# Writes `count` tasks to the files `store` and `peer`: titles of 50 characters, notes of 300.
# One task in a hundred has the word "needle" in its notes, and each title starts with "Task".
function words(size,    text) {
	for (text = ""; length(text) < size;)
		text = text vocabulary[int(rand() * 500)] " "
	return substr(text, 1, size - 1) "."
}

BEGIN {
	srand(seed)
	for (i = 0; i < 500; i++)
		for (n = 3 + int(rand() * 6); n; n--)
			vocabulary[i] = vocabulary[i] sprintf("%c", 97 + int(rand() * 26))
	split("todo todo in_progress blocked", statuses)
	split("H M L", priorities)
	time = "\"2026-01-02T08:00:00.000Z\""
	next_key = ",\n      "

	printf "{\n  \"version\": 1,\n  \"nextId\": %d,\n  \"updatedAt\": %s,\n  \"tasks\": [",
		count + 1, time >store
	for (i = 1; i <= count; i++) {
		title = "Task " words(45)
		notes = i % 100 == 50 ? words(292) " needle." : words(300)
		tag = vocabulary[int(rand() * 10)]
		priority = 1 + int(rand() * 3)
		row = "\"id\": \"T-" i "\"" next_key "\"title\": \"" title "\"" \
			next_key "\"status\": \"" statuses[1 + int(rand() * 4)] "\"" \
			next_key "\"priority\": \"P" priority "\"" \
			next_key "\"tags\": [\n        \"" tag "\"\n      ]" \
			next_key "\"assignee\": null" next_key "\"notes\": \"" notes "\"" \
			next_key "\"order\": " i "000" next_key "\"createdAt\": " time \
			next_key "\"updatedAt\": " time next_key "\"doneAt\": null" \
			next_key "\"createdBy\": \"user\"" next_key "\"sessionId\": null" \
			next_key "\"remote\": null"
		printf "%s\n    {\n      %s\n    }", (i > 1 ? "," : ""), row >store
		printf "[annotation_1767340800:\"%s\" description:\"%s\" entry:\"1767340800\" " \
			"modified:\"1767340800\" priority:\"%s\" status:\"pending\" tags:\"%s\" " \
			"uuid:\"%08x-0000-4000-8000-%012x\"]\n",
			notes, title, priorities[priority], tag, int(rand() * 2 ^ 31), i >peer
	}
	printf "\n  ]\n}\n" >store
}
