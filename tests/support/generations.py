"""Generations as fine-tuners' tools write them. They carry their quality, as the simulated writers' do."""

import json
import random

from tests.support.provider import prose


def story(quality, *seed):
    chance = random.Random(repr((quality, seed)))
    return f"[[q={min(max(quality + chance.gauss(0, 0.03), 0), 1):.4f}]] {prose(chance, 120)}"


def write_rows(path, rows):
    path.write_text("".join(f"{json.dumps(row)}\n" for row in rows), encoding="utf-8")
    return path.name


def read_rows(text):
    return [json.loads(line) for line in text.splitlines()]


def batch_answer(request, text, finish="stop", model="out/model", **message):
    """A line of the output of vLLM's run-batch, and of OpenAI's."""
    message = {"role": "assistant", "content": text, "refusal": None, "reasoning": None, **message}
    choices = [{"index": 0, "message": message, "logprobs": None, "finish_reason": finish}]
    body = {"id": "chatcmpl-1", "object": "chat.completion", "model": model, "choices": choices}
    response = {"status_code": 200, "request_id": "vllm-batch-1", "body": body}
    return {"id": "vllm-1", "custom_id": request["custom_id"], "response": response, "error": None}


def batch_error(request, message):
    """The line that vLLM writes for a request that it turned down."""
    error = {"error": {"message": message, "type": "BadRequestError", "param": None, "code": 400}}
    response = {"status_code": 400, "request_id": "vllm-batch-1", "body": None}
    return {"id": "vllm-1", "custom_id": request["custom_id"], "response": response, "error": error}


def rows_of(name, quality, ids, column="model"):
    return [{column: name, "prompt_id": id_, "output": story(quality, name, id_)} for id_ in ids]


def prompt_ids(space, *arguments):
    requests = read_rows(space.cli("export", "--prompts", *arguments).stdout)
    return list(dict.fromkeys(request["custom_id"].rsplit("/", 2)[0] for request in requests))
