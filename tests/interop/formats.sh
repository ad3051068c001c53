#!/bin/sh
# A real llama-server and a real Ollama complete a tool call in each wire format.
# shellcheck source=tests/interop/lib.sh
. "$DSH_SOURCE/tests/interop/lib.sh"

need_conda llama 'llama.cpp=*=cpu*'
need_conda ollama 'ollama=*=cpu*'
isolate "$@"
DSH_PATIENCE=180

set_up() {
	project
	echo 'maxRetries: 0' | configure
	python3 "$DSH_SOURCE/tests/interop/tool-model.py" "$T/model.gguf"
}

answers() {
	curl -sf --noproxy '*' -o /dev/null "$1"
}

# The model reports only if the server took our result as that of a tool.
# calls_a_tool PRESET URL
calls_a_tool() {
	for api in chat responses messages; do
		echo "models: { m: { preset: $1, baseUrl: '$2', api: $api, model: tiny } }" >"$T/model.yaml"
		id=$(echo 'tasks: [{ id: a, prompt: Read a.txt }]' | dshboard --config "$T/model.yaml" plan --file -)
		dshboard --config "$T/model.yaml" run --quiet "$id" || die "$(dshboard log "$(of a .id "$id")")"
		has "$(dshboard log "$(of a .id "$id")")" a.txt
		is "$(of a '"\(.state) \(.usage.estimated)"' "$id")" 'passed false'
		echo "$1, $api: $(of a '.usage | tojson' "$id")"
	done
}

test_llama_server() {
	set_up
	background timeout -k 1 600 llama-server -m "$T/model.gguf" --host 127.0.0.1 --port 18080 -c 32768 \
		-np 1 -t 1 --jinja --offline >"$T/server.log" 2>&1
	eventually answers http://127.0.0.1:18080/health
	calls_a_tool llama.cpp http://127.0.0.1:18080
}

test_ollama() {
	set_up
	export OLLAMA_HOST=127.0.0.1:18081 OLLAMA_NO_CLOUD=1 OLLAMA_CONTEXT_LENGTH=32768
	background timeout -k 1 600 ollama serve >"$T/server.log" 2>&1
	eventually answers "http://$OLLAMA_HOST/api/version"
	# Ollama has templates of its own, and finds the form of a call in them.
	cat >"$T/Modelfile" <<-'EOF'
		FROM ./model.gguf
		PARAMETER num_thread 1
		TEMPLATE """{{ $last := "" }}{{ range .Tools }}{{ . }}{{ end }}{{ range .Messages }}{{ $last = .Role }}<|im_start|>{{ .Role }}
		{{ .Content }}{{ if .ToolCalls }}<tool_call>
		{{ range .ToolCalls }}{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}{{ end }}
		</tool_call>{{ end }}<|im_end|>{{ end }}<|im_start|>assistant
		{{ if eq $last "tool" }}{{ "\t" }}{{ end }}"""
	EOF
	ollama create tiny -f "$T/Modelfile" >"$T/create.log" 2>&1 || die "$(cat "$T/create.log")"
	calls_a_tool ollama "http://$OLLAMA_HOST"
}

run_tests "$@"
