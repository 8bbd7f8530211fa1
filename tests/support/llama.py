"""Real servers on loopback, serving SmolLM2: llama-server and Ollama."""

import json
import os
import subprocess
import tempfile
import urllib.request
import uuid
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from tests.support.workspace import free_port, wait_until

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def _tensors(path):
    """NumPy has no bfloat16, which is the top half of a float32."""
    content = path.read_bytes()
    size = int.from_bytes(content[:8], "little")
    for name, about in json.loads(content[8 : 8 + size]).items():
        if name != "__metadata__":
            start, end = about["data_offsets"]
            halves = np.frombuffer(content, np.uint16, (end - start) // 2, 8 + size + start)
            yield name, (halves.astype(np.uint32) << 16).view(np.float32).reshape(about["shape"])


def convert(weights, target):
    import gguf

    config = json.loads((weights / "config.json").read_text())
    heads, shared_heads = config["num_attention_heads"], config["num_key_value_heads"]
    writer = gguf.GGUFWriter(target, "llama")
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads)
    writer.add_head_count_kv(shared_heads)
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    tokenizer = json.loads((weights / "tokenizer.json").read_text())
    tokens = sorted(tokenizer["model"]["vocab"], key=tokenizer["model"]["vocab"].get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if t in special else gguf.TokenType.NORMAL for t in tokens]
    )
    gguf.SpecialVocab(weights, load_merges=True).add_to_gguf(writer)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, tensor in _tensors(weights / "model.safetensors"):
        # llama.cpp rotates neighbouring pairs, where the hub's weights rotate the two halves of a head.
        if count := heads if "q_proj" in name else shared_heads if "k_proj" in name else 0:
            tensor = tensor.reshape(count, 2, -1, tensor.shape[1]).swapaxes(1, 2).reshape(tensor.shape)
        stored_name, small = names.get_name(name, try_suffixes=(".weight",)), gguf.GGMLQuantizationType.Q8_0
        if tensor.ndim == 1:
            writer.add_tensor(stored_name, tensor)
        else:
            writer.add_tensor(stored_name, gguf.quantize(tensor, small), raw_dtype=small)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def gguf_of(weights):
    model = Path(tempfile.gettempdir()) / f"writebench-smollm2-{weights.name[:12]}.gguf"
    if not model.exists():
        convert(weights, unfinished := model.with_suffix(f".{uuid.uuid4().hex}"))
        unfinished.replace(model)
    return model


@contextmanager
def _running(command, health, env=None):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    server = subprocess.Popen(list(map(str, command)), env=env, **quiet)

    def is_up():
        assert server.poll() is None, f"{command[0]} exited"
        try:
            return urllib.request.urlopen(health, timeout=5).status == 200
        except OSError:
            return False

    try:
        wait_until(is_up, what=command[0])
        yield
    finally:
        server.terminate()  # Ollama then ends the process that holds its model
        server.wait()


@contextmanager
def serving(program, weights):
    port = free_port()
    arguments = ["-m", gguf_of(weights), "--host", "127.0.0.1", "--port", port, "-c", 8192, "-np", 1, "-t", 1]
    with _running([program, *arguments], f"http://127.0.0.1:{port}/health"):
        yield f"http://127.0.0.1:{port}/v1"


@contextmanager
def serving_ollama(program, weights, home):
    host = f"127.0.0.1:{free_port()}"
    env = os.environ | {"HOME": str(home), "OLLAMA_HOST": host, "OLLAMA_NO_CLOUD": "1"}
    turn = "<|im_start|>{{ .Role }}\n{{ .Content }}<|im_end|>\n"
    template = "{{ range .Messages }}" + turn + "{{ end }}<|im_start|>assistant\n"
    (home / "Modelfile").write_text(
        f'FROM {gguf_of(weights)}\nPARAMETER num_thread 1\nTEMPLATE """{template}"""\n'
    )
    with _running([program, "serve"], f"http://{host}/", env):
        subprocess.run([program, "create", "smollm2"], cwd=home, env=env, check=True, capture_output=True)
        yield f"http://{host}/v1"
