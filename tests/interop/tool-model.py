#!/usr/bin/env python3
"""Usage: tool-model.py FILE

Writes a tiny GGUF model that reads a.txt and, once it has a tool's result, reports.

Its one layer does nothing, so each token depends only on the one before it. The chat template ends
the prompt with a tab if the last message is a tool's result, and the tab leads to the report.
"""
import struct
import sys

CALL = '<tool_call>\n{"name": "read_file", "arguments": {"path": "a.txt"}}\n</tool_call>'
REPORT = '<orchestra-result>{"status":"done","summary":"Read"}</orchestra-result>'
TEMPLATE = """\
{% for tool in tools or [] %}{{ tool | tojson }}
{% endfor %}{% for message in messages %}<|im_start|>{{ message.role }}
{{ message.content or '' }}{% for call in message.tool_calls or [] %}<tool_call>
{"name": "{{ call.function.name }}", "arguments": {{ call.function.arguments | tojson }}}
</tool_call>{% endfor %}<|im_end|>
{% endfor %}{% if add_generation_prompt %}<|im_start|>assistant
{{ '\t' if messages[-1].role == 'tool' else '' }}{% endif %}"""

WIDTH = 64
ALIGNMENT = 32
UINT32, INT32, FLOAT32, BOOL, STRING, ARRAY = 4, 5, 6, 7, 8, 9
ORDINARY, UNKNOWN, CONTROL, BYTE = 1, 2, 3, 6

TOKENS = [("<unk>", UNKNOWN), ("<|im_start|>", CONTROL), ("<|im_end|>", CONTROL)]
TOKENS += [(f"<0x{byte:02X}>", BYTE) for byte in range(256)]
TOKENS += [(text.replace(" ", "\u2581"), ORDINARY) for text in (" ", CALL, REPORT)]
START_ID, END_ID, TAB_ID = 1, 2, 3 + ord("\t")
CALL_ID, REPORT_ID = len(TOKENS) - 2, len(TOKENS) - 1

# Each token that can come next has a dimension of its own.
SUCCESSORS = [CALL_ID, REPORT_ID, END_ID]


def successor(token: int) -> int:
    return {TAB_ID: REPORT_ID, CALL_ID: END_ID, REPORT_ID: END_ID}.get(token, CALL_ID)


def row_for(token: int, weight: float) -> list[float]:
    row = [0.0] * WIDTH
    if token in SUCCESSORS:
        row[SUCCESSORS.index(token)] = weight
    return row


def tensors() -> dict[str, list[list[float]]]:
    ones, zeros = [[1.0] * WIDTH], [[0.0] * WIDTH] * WIDTH
    found = {
        "token_embd": [row_for(successor(token), 1) for token in range(len(TOKENS))],
        "output": [row_for(token, 10) for token in range(len(TOKENS))],
        "output_norm": ones,
        "blk.0.attn_norm": ones,
        "blk.0.ffn_norm": ones,
    }
    for name in "attn_q attn_k attn_v attn_output ffn_gate ffn_up ffn_down".split():
        found["blk.0." + name] = zeros
    return found


def string(text: str) -> bytes:
    return struct.pack("<Q", len(text.encode())) + text.encode()


def array(kind: int, items: list[bytes]) -> bytes:
    return struct.pack("<IIQ", ARRAY, kind, len(items)) + b"".join(items)


def settings() -> dict[str, bytes]:
    texts = {"general.architecture": "llama", "tokenizer.ggml.model": "llama", "tokenizer.chat_template": TEMPLATE}
    numbers = {
        "llama.block_count": 1,
        "llama.context_length": 32768,
        "llama.embedding_length": WIDTH,
        "llama.feed_forward_length": WIDTH,
        "llama.attention.head_count": 1,
        "tokenizer.ggml.bos_token_id": START_ID,
        "tokenizer.ggml.eos_token_id": END_ID,
    }
    return {
        **{key: struct.pack("<I", STRING) + string(text) for key, text in texts.items()},
        **{key: struct.pack("<II", UINT32, number) for key, number in numbers.items()},
        "llama.attention.layer_norm_rms_epsilon": struct.pack("<If", FLOAT32, 1e-6),
        "tokenizer.ggml.add_space_prefix": struct.pack("<I?", BOOL, False),
        "tokenizer.ggml.tokens": array(STRING, [string(text) for text, _ in TOKENS]),
        "tokenizer.ggml.token_type": array(INT32, [struct.pack("<i", kind) for _, kind in TOKENS]),
        "tokenizer.ggml.scores": array(FLOAT32, [struct.pack("<f", 0)] * len(TOKENS)),
    }


def model() -> bytes:
    head = b"GGUF" + struct.pack("<IQQ", 3, len(tensors()), len(settings()))
    for key, value in settings().items():
        head += string(key) + value
    weights = b""
    for name, rows in tensors().items():
        shape = [WIDTH] if len(rows) == 1 else [WIDTH, len(rows)]
        head += string(name + ".weight") + struct.pack(f"<I{len(shape)}Q", len(shape), *shape)
        head += struct.pack("<IQ", 0, len(weights))  # the type is 32-bit floats
        weights += b"".join(struct.pack(f"<{WIDTH}f", *row) for row in rows)
    return head + bytes(-len(head) % ALIGNMENT) + weights


with open(sys.argv[1], "wb") as file:
    file.write(model())
