#!/bin/sh
# Usage: run.sh SOURCE SECONDS
# Builds the library again with Clang in ./fuzz and fuzzes it. What fails is left there as crash-*.
set -eu
source=$(cd "$1" && pwd)
mkdir -p fuzz/corpus
cd fuzz
[ -f Makefile ] || "$source/configure" -q CC=clang CFLAGS='-O1 -g -fsanitize=fuzzer-no-link' \
	--with-sanitizer=address,undefined
make -s -j"$(nproc)" tests/bin/fuzz

# A seed starts with the digit, or the character after the digits, that chooses its parser.
seed() {
	printf '%b' "$1" >"corpus/seed-$(printf %.1s "$1")-${2:-a}"
}
seed '0data: {"a":1}\r\n\r\n: ping\ndata: [DONE]\n\n'
seed '1<orchestra-result>{"status":"done","summary":"s","blockers":["b"],"changedFiles":[],"checks":[{"criterion":"1. A","pass":true,"evidence":"e"}],"needs":[{"kind":"NEED_MORE_CONTEXT","requestedContextTokens":9}]}</orchestra-result>'
seed '2<orchestra-plan>{"tasks":[{"id":1,"prompt":"p","role":"tester"},{"title":"b","run":"r","dependsOn":[1],"readOnly":false,"writeScopes":["a/**"],"taskPackage":{"goal":"g"}}]}'
seed '2tasks:\n- &a { id: a, run: true, contextBudget: 9 }\n- *a\n' yaml
seed '3"a b" #tag @sam p:P1 s:done plan:P-1 修复'
seed '4a\033[31mb\033]0;t\007c\302\233\342\200\256'
seed '5{"e":"approve","plan":{"tasks":[{"id":"a","run":"r"},{"id":"b","role":"tester","run":"r","dependsOn":"a"}]},"done":["b"]}
{"e":"ask","job":"p","duty":"planner","spec":{}}\n{"e":"start","job":"a"}\n{"e":"say","job":"a","text":"t"}\n{"e":"heard","job":"a","count":1}
{"e":"finish","job":"a","state":"review","report":{},"tree":"t","budget":1}\n{"e":"amend","job":"a"}\n{"e":"landing","job":"a","to":"t"}
{"e":"pass","job":"a"}\n{"e":"unpass","job":"a"}\n{"e":"dispatch","job":"b"}\n{"e":"stop","job":"b"}\n{"e":"resume","job":"b"}\n{"e":"discard"}\n'
seed '6{"version":1,"nextId":3,"tasks":[{"id":"T-1","title":"a\\ud83d","status":"doing","dependsOn":[2],"tags":"a,b","createdAt":1700000000},{"id":2,"x":{}}]}'
seed '6{"tasks":[{"id":1,"notes":"a\\nb"}],"rules":[{"id":"R-7"}]}\f{"tasks":[{"id":1,"title":"a","notes":"c\\nb","tags":["t"]},{"id":2,"title":"a","plan":"P-1"}],"plans":[{"id":"P-1","summary":"a"}]}\f{"tasks":[{"id":1,"title":"b","notes":"a\\nd","dependsOn":[2],"comments":[1]},{"id":2,"formerIds":["T-9"],"title":"b","title":"c"}],"plans":[{"id":"P-1"}]}' merge
seed '7ID,Title,Due,Parent,Blocks,Comment\n1,"a ""b"" c",13/04/27 9:00 PM,,2,1/Dec/26;x;y\n2,b,,1\n'
seed '7---\nid: task-1\ntitle: a\nstatus: Done\n---\n## Comments\n<!-- COMMENTS:BEGIN -->\n---\nb\n---\n'
seed '7## Phase 1\n- [ ] T001 [P] a\n- [x] T002 b (depends on T001)\n'
seed '7{"a":{"tasks":[{"id":1,"title":"a","subtasks":[{"id":1,"title":"b","dependencies":[1]}]}]}}'
seed '7{"id":"a","title":"a","issue_type":"bug","dependencies":[{"depends_on_id":"b"}]}'
seed '7# Todo\n- [ ] a #t @s p:P1\n  notes\n  - [x] b <!-- dshboard T-1 o T-2 -->\n'
seed '7[{"uuid":"u","description":"d","status":"pending","depends":["v"],"entry":"20270102T080000Z","annotations":[{"description":"n"}]}]' task
seed '8data: {"choices":[{"delta":{"content":"a","refusal":"","reasoning":"r","reasoning_details":[{"type":"reasoning.text","text":"t","signature":"s"}],"tool_calls":[{"index":0,"id":"c","extra_content":{},"function":{"name":"f","arguments":"{}"}}]},"finish_reason":"stop"}],"usage":{"prompt_tokens":9,"prompt_tokens_details":{"cached_tokens":1}}}\n\ndata: [DONE]' chat
seed '8data: {"type":"content_block_start","index":0,"content_block":{"type":"thinking"}}\n\ndata: {"type":"content_block_delta","index":0,"delta":{"thinking":"t","signature":"s"}}\n
data: {"type":"content_block_start","index":1,"content_block":{"type":"tool_use","id":"c","name":"f","input":{}}}\n\ndata: {"type":"content_block_delta","index":1,"delta":{"partial_json":"{}"}}\n
data: {"type":"message_delta","delta":{"stop_reason":"tool_use"},"usage":{"input_tokens":1,"cache_read_input_tokens":2}}\n\ndata: {"type":"message_stop"}\n\n' messages
seed '8data: {"type":"response.output_item.done","item":{"type":"reasoning"}}\n\ndata: {"type":"response.output_item.done","item":{"type":"message","phase":"commentary","content":[{"text":"t"}]}}\n
data: {"type":"response.output_item.done","item":{"type":"function_call","call_id":"c","name":"f","arguments":"{}"}}\n\ndata: {"type":"response.completed","response":{"usage":{"input_tokens":1}}}\n\n' responses
seed '8[{"error":{"code":400,"message":"max_tokens: 9000 > 4096","metadata":{"raw":"{}"}}}]' error
seed '9CONNECT a.test:443 HTTP/1.1\r\nHost: a.test\r\n\r\n' connect
seed '9POST http://[::1]:8080/a?b HTTP/1.1\r\nContent-Length: 1\r\nConnection: x\r\n\r\nb' plain
seed '9*.A.test.:8443' host
seed '9@dshd7:aGk=' frame
seed ':{"t":{"r":"e30.eyJleHAiOjF9.x"},"hook":[2]}' login
seed ':[t] # c\nr = """a"""\nx.y = { z = [1] }\n' toml
seed ':data: {"candidates":[{"content":{"text":"t"}}],"usageMetadata":{"promptTokenCount":1},"usage":{"input_tokens":1,"prompt_tokens":1}}\n\n' usage
seed ':/v1beta/models/m:generateContent?alt=sse' target
G_SLICE=always-malloc tests/bin/fuzz -max_total_time="$2" -timeout=10 -max_len=4096 corpus
