#!/bin/sh
# A request to this machine never goes to a proxy. A chat server stands in for the proxy.
# shellcheck source=tests/engine/lib.sh
. "${DSH_SOURCE:-$PWD}/tests/engine/lib.sh"

# Its first label is too long for DNS, so no resolver is ever asked for it.
FAR=$(printf '%064d' 0 | tr 0 x).invalid

behind_a_proxy() {
	project
	echo 'maxRetries: 0' | configure
	serve proxy </dev/null
	: >"$T/proxy/probes"
	export http_proxy="${url%/v1}" https_proxy="${url%/v1}" all_proxy="${url%/v1}" KEY=sk-0123456789
	unset no_proxy NO_PROXY
}

# model_at ADDRESS: starts a model that listens there, and sets $port.
model_at() {
	mkdir "$T/$1"
	echo 'rules: [{ report: { status: done, summary: ok } }]' >"$T/$1/script"
	background chat-server "$T/$1" 0 "$1"
	eventually test -s "$T/$1/port"
	port=$(cat "$T/$1/port")
}

# ask STATUS HOST: runs a task on the model there.
ask() {
	echo "models: { m: { baseUrl: 'http://$2/v1', model: m, apiKeyEnv: KEY } }" >"$T/model.yaml"
	exits "$1" dshboard --config "$T/model.yaml" run \
		"$(echo 'tasks: [{ id: a, prompt: x }]' | dshboard plan --file -)"
}

test_a_model_on_loopback_is_direct() {
	behind_a_proxy
	model_at 127.0.0.1
	for host in 127.0.0.1 127.1 0.0.0.0 localhost LocalHost model.localhost; do
		ask 0 "$host:$port"
	done
	model_at 127.8.9.10
	ask 0 "127.8.9.10:$port"
	if grep -qs '^0*1 ' /proc/net/if_inet6; then
		model_at ::1
		ask 0 "[::1]:$port"
	fi
	is "$(cat "$T/proxy/probes")" ''
}

test_other_hosts_follow_the_variables() {
	behind_a_proxy
	for host in "$FAR" "localhost.$FAR" "127.0.0.1.$FAR"; do
		ask 1 "$host"
		has "$(cat "$T/proxy/probes")" "http://$host/v1/chat/completions"
	done
	: >"$T/proxy/probes"
	export no_proxy=.invalid
	ask 1 "$FAR"
	is "$(cat "$T/proxy/probes")" ''
}

test_sync_on_loopback_is_direct() {
	behind_a_proxy
	background issue-server github >"$T/origin"
	eventually test -s "$T/origin"
	echo "sync: {enabled: true, provider: github, repo: acme/shop, baseUrl: '$(cat "$T/origin")'}" | configure
	GITHUB_TOKEN=sesame-0123 dshboard sync push "$(dshboard add Task)"
	is "$(cat "$T/proxy/probes")" ''
}

run_tests "$@"
