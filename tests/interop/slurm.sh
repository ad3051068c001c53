#!/bin/sh
# Plans through srun, on a Slurm of one node whose config, key and state are in the scratch folder.
# shellcheck source=tests/interop/lib.sh
. "$DSH_SOURCE/tests/interop/lib.sh"
# shellcheck source=tests/agents/lib.sh
. "$DSH_SOURCE/tests/agents/lib.sh"
# shellcheck source=tests/safety/network_lib.sh
. "$DSH_SOURCE/tests/safety/network_lib.sh"

PATH=$PATH:/usr/sbin
for program in slurmctld slurmd srun munged; do
	command -v $program >/dev/null && continue
	echo "SKIPPED: $program is missing; on Debian: apt-get install slurmctld slurmd slurm-client munge"
	exit 0
done
isolate "$@"
# Slurm resolves no address on a machine whose only one is 127.0.0.1.
if ! ip address add 127.0.0.2/8 dev lo; then
	echo 'SKIPPED: it takes root and iproute2 to add an address in the private network'
	exit 0
fi

node_is_idle() {
	[ "$(sinfo -h -o %t 2>/dev/null)" = idle ]
}

# jobs_are STATES: those of all jobs that Slurm has not done with, sorted.
jobs_are() {
	[ "$(squeue -h -o %T | sort | xargs)" = "$1" ]
}

# The node has one CPU, so a second job waits in the queue.
cluster() {
	c=$T/slurm
	mkdir "$c" "$c/state" "$c/spool"
	export SLURM_CONF="$c/slurm.conf"
	cat >"$SLURM_CONF" <<-EOF
		ClusterName=test
		SlurmctldHost=$(hostname -s)(127.0.0.1)
		SlurmUser=$(id -un)
		SlurmdUser=$(id -un)
		AuthInfo=socket=$c/munge.socket
		StateSaveLocation=$c/state
		SlurmdSpoolDir=$c/spool
		SlurmctldPidFile=$c/slurmctld.pid
		SlurmdPidFile=$c/slurmd.pid
		ProctrackType=proctrack/linuxproc
		TaskPlugin=task/none
		MpiDefault=none
		MailProg=/bin/true
		SelectType=select/cons_tres
		SelectTypeParameters=CR_CPU
		SlurmdParameters=config_overrides
		NodeName=one NodeHostname=$(hostname -s) NodeAddr=127.0.0.1 CPUs=1
		PartitionName=all Nodes=one Default=YES
	EOF
	(umask 077 && head -c 128 /dev/urandom >"$c/munge.key")
	chmod 755 "$T"
	background munged --foreground --socket "$c/munge.socket" --key-file "$c/munge.key" \
		--pid-file "$c/munge.pid" --seed-file "$c/munge.seed" >"$c/munged.log" 2>&1
	eventually test -S "$c/munge.socket"
	background slurmctld -D >"$c/slurmctld.log" 2>&1
	background slurmd -D -N one >"$c/slurmd.log" 2>&1
	(eventually node_is_idle) || die "$(tail "$c"/*.log)"
	echo 'launcher: [srun, -n1]' | configure
}

test_a_plan_runs() {
	agent 'env: [GREETING]' <<-'EOF'
		on_prompt() { echo "$GREETING from $SLURMD_NODENAME" >a.txt; report Done; }
	EOF
	export GREETING=LOUD
	cluster
	echo private >~/diary
	approved P-1 <<-'EOF'
		{ summary: Plan, tasks: [
		  { id: edit, title: Edit, prompt: Go, readOnly: false, writeScopes: [a.txt], verify: [grep -q LOUD a.txt] },
		  { id: look, title: Look, run: "echo job $SLURM_JOB_ID; echo aside >&2; test ! -e ~/diary" },
		  { id: fail, title: Fail, run: exit 7 } ] }
	EOF
	dshboard run --quiet >/dev/null 2>&1 || :
	dshboard status P-1
	is "$(of edit .state) $(of look .state) $(of fail .report.summary)" 'review passed exit status 7'
	is "$(dshboard log T-2 | grep -cE '^(job [0-9]+|aside)$')" 2
	has "$(dshboard result T-1)" 'pass  grep -q LOUD a.txt'
	dshboard accept T-1
	is "$(cat a.txt)" 'LOUD from one'
	eventually jobs_are ''
}

test_hosts_and_services_hold_on_the_node() {
	network_project
	peer other
	other=$port
	peer redis
	cluster
	task "network: [\"a.test\"], services: [$port]" "set -ex; test \$SLURMD_NODENAME = one
		./connect a.test:443 | grep hello; ./get $port | grep hello; ./get $other && exit 1; env
		until ./connect b.test:443 | grep hello; do sleep 0.2; done"
	background dshboard run --quiet
	eventually logged "$id" 'the sandbox refused b.test'
	has "$(dshboard inbox)" 'the sandbox refused it b.test'
	dshboard allow "$id"
	eventually in_state t passed
	lacks "$(dshboard log "$id")" s3cret
	is "$(heads other)" ''
	eventually jobs_are ''
}

test_limits_hold_on_the_node() {
	project
	cluster
	echo 'maxMemoryMb: 20' | configure
	task '' 'dd if=/dev/zero bs=30M count=1 | sleep 999'
	exits 1 dshboard run --quiet
	has "$(of t .reason)" 'ended for using more than 20 MB of memory (maxMemoryMb)'
	eventually jobs_are ''
}

# relayed_agent: the agent on standard input, with a scripted provider.
relayed_agent() {
	serve model <<-'EOF'
		{"rules": [{"content": "Hello", "usage": {"prompt_tokens": 700, "completion_tokens": 7}}]}
	EOF
	export ITS_KEY=sk-stays-outside-0123456789
	agent "providers: [{ url: '$url', urlIn: [ITS_URL], keyIn: [ITS_KEY] }]"
}

test_an_agent_on_the_node_is_metered_and_has_no_key() {
	relayed_agent <<-'EOF'
		on_prompt() {
			curl -sS -H "Authorization: Bearer $ITS_KEY" "$ITS_URL/chat/completions" \
				-d '{"model":"m","stream":true,"messages":[{"role":"user","content":"Hi"}]}' >&2
			case $(env) in *sk-stays*) report 'has the key' ;; *) report "on $SLURMD_NODENAME" ;; esac
		}
	EOF
	cluster
	reader
	exits 0 dshboard run --quiet
	is "$(of t .report.summary)" 'on one'
	has "$(dshboard log T-1)" '[DONE]'
	is "$(of t .tokens)" 707
	eventually jobs_are ''
}

test_time_in_the_queue_is_free() {
	agent 'startTimeoutMs: 3000' </dev/null
	cluster
	echo 'commandTimeoutMs: 3000' | configure
	background srun -n1 sleep 600 >/dev/null 2>&1
	other=$!
	eventually jobs_are RUNNING
	approved P-1 <<-'EOF'
		{ summary: Plan, tasks: [{ id: agent, title: A, prompt: Go }, { id: run, title: B, run: "true" }] }
	EOF
	background dshboard run --quiet
	eventually jobs_are 'PENDING PENDING RUNNING'
	sleep 5
	kill "$other"
	eventually in_state agent passed
	eventually in_state run passed
}

# busy FIELDS: a run of two tasks with these fields, one running and one in the queue.
busy() {
	relayed_agent <<-EOF
		trap '' TERM
		on_prompt() { setsid sleep $(marker); }
	EOF
	cluster
	echo "{ summary: Plan, tasks: [{ id: a, title: A, $1 }, { id: b, title: B, $1 }] }" | approved P-1
	background dshboard run --quiet >/dev/null 2>&1
	eventually sleeping
	eventually jobs_are 'PENDING RUNNING'
}

nothing_is_left() {
	eventually jobs_are ''
	nothing_sleeps
}

stop_both() {
	dshboard stop P-1 >/dev/null
	eventually in_state a stopped
	eventually in_state b stopped
	nothing_is_left
}

test_stopping_commands_leaves_no_job() {
	busy "run: \"trap '' TERM; setsid sleep $(marker)\""
	stop_both
}

test_stopping_agents_leaves_no_job() {
	busy 'prompt: Go'
	stop_both
}

test_our_death_leaves_no_job() {
	busy 'prompt: Go'
	kill -KILL $!
	nothing_is_left
}

run_tests "$@"
