# shellcheck shell=sh
# For scripts that try the built-in worker on a model's answers; read it after lib.sh.

# try RULES: runs a plan of one reader against those rules, leaving "STATE: REASON" in $said.
# shellcheck disable=SC2034
try() {
	printf 'rules: [%s]\n' "$1" | script
	: >"$T/model/requests"
	id=$(echo "tasks: [{ id: a, prompt: x, ${2:-} }]" | dshboard plan --file -)
	dshboard run --quiet "$id" || :
	said=$(of a '"\(.state): \(.reason)"' "$id")
}
