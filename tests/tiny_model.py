"""A Llama of 0.6 MB with random weights, as a GGUF file, for a real llama-server to serve."""

import random
import struct

WIDTH, HIDDEN, LAYERS, HEADS, CACHE_HEADS, ALIGNMENT = 64, 128, 2, 4, 2, 32
UINT, INT, FLOAT, STRING, ARRAY = 4, 5, 6, 8, 9

SPECIAL = [("<unk>", 2), ("<s>", 3), ("</s>", 3), *((f"<0x{i:02X}>", 6) for i in range(256))]
TOKENS = [*SPECIAL, *((f"▁w{i}", 1) for i in range(253))]


def encode(kind, value):
    if kind == STRING:
        return struct.pack("<Q", len(value.encode())) + value.encode()
    if kind == ARRAY:
        inner, items = value
        return struct.pack("<IQ", inner, len(items)) + b"".join(encode(inner, i) for i in items)
    return struct.pack({UINT: "<I", INT: "<i", FLOAT: "<f"}[kind], value)


METADATA = {
    "general.architecture": (STRING, "llama"),
    "llama.block_count": (UINT, LAYERS),
    "llama.context_length": (UINT, 4096),
    "llama.embedding_length": (UINT, WIDTH),
    "llama.feed_forward_length": (UINT, HIDDEN),
    "llama.attention.head_count": (UINT, HEADS),
    "llama.attention.head_count_kv": (UINT, CACHE_HEADS),
    "llama.attention.layer_norm_rms_epsilon": (FLOAT, 1e-5),
    "llama.rope.dimension_count": (UINT, WIDTH // HEADS),
    "tokenizer.ggml.model": (STRING, "llama"),
    "tokenizer.ggml.tokens": (ARRAY, (STRING, [text for text, _ in TOKENS])),
    "tokenizer.ggml.token_type": (ARRAY, (INT, [kind for _, kind in TOKENS])),
    "tokenizer.ggml.scores": (ARRAY, (FLOAT, [0] * len(TOKENS))),
}


def shapes():
    """Each tensor's inputs and then its outputs; a norm has only the one size."""
    cached = WIDTH // HEADS * CACHE_HEADS
    layer = {
        "attn_norm": [WIDTH],
        "attn_q": [WIDTH, WIDTH],
        "attn_k": [WIDTH, cached],
        "attn_v": [WIDTH, cached],
        "attn_output": [WIDTH, WIDTH],
        "ffn_norm": [WIDTH],
        "ffn_gate": [WIDTH, HIDDEN],
        "ffn_up": [WIDTH, HIDDEN],
        "ffn_down": [HIDDEN, WIDTH],
    }
    outer = {
        "token_embd": [WIDTH, len(TOKENS)],
        "output_norm": [WIDTH],
        "output": [WIDTH, len(TOKENS)],
    }
    return outer | {f"blk.{i}.{name}": size for i in range(LAYERS) for name, size in layer.items()}


def write(path):
    rng = random.Random(1)
    head = b"GGUF" + struct.pack("<IQQ", 3, len(shapes()), len(METADATA))
    for key, (kind, value) in METADATA.items():
        head += encode(STRING, key) + encode(UINT, kind) + encode(kind, value)
    data = b""
    for name, size in shapes().items():
        head += encode(STRING, f"{name}.weight")
        head += struct.pack(f"<I{len(size)}QIQ", len(size), *size, 0, len(data))
        values = [rng.gauss(0, 0.02) for _ in range(size[0] * size[1])] if size[1:] else [1] * WIDTH
        if name == "output":  # so that only words come out: bytes alone are not UTF-8
            values[: WIDTH * len(SPECIAL)] = [0] * (WIDTH * len(SPECIAL))
        data += struct.pack(f"<{len(values)}f", *values)
    path.write_bytes(head + bytes(-len(head) % ALIGNMENT) + data)
