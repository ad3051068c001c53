#!/bin/sh
# Hosts by name, services, and what the proxy refuses.
# shellcheck disable=SC2016 source=tests/safety/network_lib.sh
. "${DSH_SOURCE:-$PWD}/tests/safety/network_lib.sh"

test_listed_hosts_go_through_the_users_own_proxy() {
	network_project
	passes './connect A.test.:443 | grep hello; ./connect x.y.b.test:443 | grep hello
		./connect c.test:8443 | grep hello
		for host in b.test:443 xb.test:443 a.test:22 c.test:443 a.test.evil.test:443; do
			./connect $host | grep "^HTTP/1.1 403"
		done
		env; ./get '"$port"' || echo no way round' 'network: ["a.test", "*.b.test", "c.test:8443"]'
	is "$(heads upstream | sed -n 's/^CONNECT \(.*\) .*/\1/p' | xargs)" 'a.test:443 x.y.b.test:443 c.test:8443'
	has "$(heads upstream)" "Proxy-Authorization: Basic $(printf me:s3cret-word | base64)"
	log=$(dshboard log "$id")
	has "$log" 'dshboard: the sandbox refused a.test:22'
	has "$log" 'connect: Connection refused'
	lacks "$log" 's3cret'
	lacks "$log" DSHBOARD_GATEWAY
}

test_plain_http_passes_on_one_request_only() {
	network_project
	passes './ask "POST http://a.test/x HTTP/1.1\r\nHost: b.test\r\nContent-Length: 4\r\n\r\nbodyGET http://b.test/ HTTP/1.1\r\n\r\n" | grep -x body
		./ask "GET http://b.test/ HTTP/1.1\r\n\r\n" | grep "^HTTP/1.1 403"' 'network: ["a.test:80"]'
	has "$(heads upstream)" 'POST http://a.test/x HTTP/1.1
Host: a.test'
	lacks "$(heads upstream)" b.test
}

test_only_a_listed_address_leads_to_this_machine() {
	network_project
	peer other
	other=$port
	peer own
	passes "./connect 127.0.0.1:$port | grep hello; ./get $port | grep hello
		./connect 127.0.0.1:$other | grep '^HTTP/1.1 403'
		./connect localhost:$port | grep '^HTTP/1.1 403'
		./connect $(uname -n):$other | grep '^HTTP/1.1 403.*leads to this machine'" \
		"network: [\"127.0.0.1:$port\", \"$(uname -n):$other\"]"
	is "$(heads other)$(heads upstream)" ''
}

test_a_name_that_resolves_to_this_machine_is_refused() {
	network_project
	export no_proxy=other.test,.test
	echo '127.0.0.1 inner.test' >"$T/hosts"
	task "network: [\"inner.test:$port\"]" "./connect inner.test:$port"
	exits 0 bwrap --dev-bind / / --ro-bind "$T/hosts" /etc/hosts dshboard run "$plan"
	has "$(dshboard log "$id")" "403 the sandbox refused inner.test:$port: the name leads to this machine"
	is "$(heads upstream)" ''
}

test_services_bring_just_their_ports() {
	network_project
	peer other
	other=$port
	peer redis
	passes "./get $port | grep hello; ./get $other && exit 1; [ -z \"\$https_proxy\$http_proxy\" ]" \
		"services: [$port]"
	# A port that needs privileges is served too; this only looks for the listener.
	passes 'grep "0100007F:0050 " /proc/net/tcp' 'services: [80]'
	is "$(heads other)" ''
}

test_bad_requests_are_refused_and_the_proxy_goes_on() {
	network_project
	passes 'proxy=${https_proxy##*:}
		./ask "\0\1\2\r\n\r\n" | grep "^HTTP/1.1 400"
		./ask "GET / HTTP/1.1\r\n\r\n" | grep "^HTTP/1.1 400"
		./ask "CONNECT a.test:443" | grep "^HTTP/1.1 408"
		yes X | ./net-peer send $proxy | grep "^HTTP/1.1 431"
		./connect hang.test:443 &
		./connect a.test:443 | grep hello
		./net-peer crowd $proxy 600 | grep "^HTTP/1.1 503"
		until ./connect a.test:443 | grep hello; do :; done' 'network: ["a.test", "hang.test"]'
}

test_a_proxy_that_is_down_is_named_without_its_login() {
	network_project
	kill $!
	wait $! 2>/dev/null || :
	passes './connect a.test:443 | grep "^HTTP/1.1 502"' 'network: ["a.test"]'
	has "$(dshboard log "$id")" 'cannot reach a.test: through your own proxy:'
	lacks "$(dshboard log "$id")" s3cret
}

test_none_is_no_host() {
	project
	passes 'test -z "$https_proxy"' 'network: "none"'
}

test_faulty_hosts_and_ports_are_named() {
	project
	exits 2 dshboard add Task --host 'a.test b.test'
	has "$said" "'a.test b.test' is none"
	exits 2 dshboard add Task --host http://me:s3cret@A.test/npm/
	is "${said##*; }" 'write a.test:80'
	lacks "$said" s3cret
	exits 2 dshboard add Task --host http://localhost:4873
	has "$said" "write 'services: [4873]'"
	echo 'tasks: [{ id: t, prompt: Go, network: [*.a.test] }]' >"$T/star.yaml"
	has "$(dshboard plan --file "$T/star.yaml" 2>&1)" 'put quotes around a value that starts with *'
	exits 2 dshboard add Task --host localhost:6379
	has "$said" 'list its port under services'
	exits 2 dshboard add Task --service 70000
	has "$said" "services must list ports from 1 to 65535, and '70000' is none"
	exits 0 dshboard add Task --host A.test,b.test:443 --service 6379
	exits 0 dshboard edit T-1 --host c.test
	is "$(dshboard show T-1 --json | jq -c '[.network, .services]')" '[["a.test","b.test","c.test"],[6379]]'
	echo '{ tasks: [{ id: t, run: x, network: ["*"] }] }' >plan.yaml
	exits 1 dshboard plan --file plan.yaml
	has "$said" "task 't': network must be true or false, or list hosts"
	echo 'services: [redis]' | configure
	exits 1 dshboard list
	has "$said" "config.yaml:2: services must list ports"
}

test_a_workers_shell_is_told_what_was_refused() {
	network_project
	model <<-'EOF'
	{"rules": [{"turn": 0, "calls": [{"name": "run_command", "arguments": {"command": "./connect a.test:443; ./connect b.test:443 >/dev/null; env"}}]},
		{"report": {"status": "done", "summary": "Done"}}]}
	EOF
	task "$writer, prompt: \"Go\", network: [\"a.test\"]"
	dshboard run "$plan" >/dev/null 2>&1 || :
	told=$(requests '.[1] | tostring')
	has "$told" hello
	has "$told" 'the sandbox refused b.test'
	lacks "$told" DSHBOARD_GATEWAY
	has "$(dshboard log "$id")" 'dshboard: the sandbox refused b.test'
}

test_an_agent_behind_a_launcher_reaches_the_scheduler() {
	network_project
	unset http_proxy https_proxy
	serve model <<-'EOF'
		{"rules": [{"content": "Hello", "usage": {"prompt_tokens": 700, "completion_tokens": 7}}]}
	EOF
	cat >agent <<-'EOF'
		cat >/dev/null
		address=${ITS_URL#http://127.0.0.1:} body='{"model":"m","stream":true,"messages":[]}'
		printf 'POST /%s/chat/completions HTTP/1.0\r\nAuthorization: Bearer %s\r\nContent-Length: %s\r\n\r\n%s' \
			"${address#*/}" "$ITS_KEY" ${#body} "$body" | ./net-peer ask "${address%%/*}" >&2
		echo '<orchestra-result>{"status": "done", "summary": "Done"}</orchestra-result>'
	EOF
	export ITS_KEY=sk-stays-outside-0123456789
	configure <<-EOF
		launcher: [env]
		worker: it
		agents: { it: { command: [sh, agent], providers: [{ url: '$url', urlIn: [ITS_URL], keyIn: [ITS_KEY] }] } }
	EOF
	for network in false true; do
		task "prompt: \"Go\", network: $network"
		dshboard run "$plan" >/dev/null 2>&1 || die "$(dshboard log "$id" | head)"
		is "$(of t .tokens "$plan")" 707
	done
}

run_tests "$@"
