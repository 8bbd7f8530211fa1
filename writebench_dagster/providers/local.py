"""A model that runs in this process, through mistral.rs."""

import asyncio
import os
import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any

from writebench_dagster.providers.replies import Completion, ReplyReader
from writebench_dagster.providers.types import Failure, Reply, Request, Usage

NEEDS_EXTRA = "provider = \"local\" needs the local extra: in the project's folder, pip install '.[local]'"
_NEEDED = re.compile(r"[^/]*(config|token|vocab|merges|template|\.safetensors)[^/]*")  # to load a model


def fetch_weights(model_id: str, root: Path) -> Path:
    """The folder of weights, which a hub name is downloaded into once."""
    if (folder := root / Path(model_id).expanduser()).is_dir():
        return folder
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    try:
        from huggingface_hub.utils import disable_progress_bars
    except ImportError:
        raise Failure("model", NEEDS_EXTRA, cause="unknown_model") from None
    disable_progress_bars()
    try:
        return _download(model_id)
    except Exception as error:  # the hub's client raises many kinds, and each means "no weights"
        raise Failure(
            "model",
            f"it is no folder of weights, and the model hub did not supply it ({type(error).__name__})",
            cause="unknown_model",
        ) from None


def _download(model_id: str) -> Path:
    from huggingface_hub import hf_hub_download, model_info, snapshot_download

    try:
        return Path(
            snapshot_download(model_id, allow_patterns=["*.json", "*.safetensors", "*.txt", "*.jinja"])
        )
    except OSError:  # a mirror of the hub may lack the listing of a commit, or a model's training logs
        names = [each.rfilename for each in model_info(model_id).siblings or ()]
        wanted = filter(_NEEDED.fullmatch, names)
        (folder,) = {Path(hf_hub_download(model_id, name)).parent for name in wanted}  # of one commit
        return folder


class LocalProvider:
    """Holds one model at a time, and takes one call at a time."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._loaded: tuple[str, Any] | None = None
        self._readers: dict[str, ReplyReader] = defaultdict(ReplyReader)

    async def send(self, request: Request) -> Reply:
        return await asyncio.to_thread(self._complete, request)

    async def close(self) -> None:
        self._loaded = None

    def _complete(self, request: Request) -> Reply:
        os.environ.setdefault("RUST_LOG", "off")
        try:
            import mistralrs
        except ImportError:
            raise Failure("model", NEEDS_EXTRA, cause="unknown_model") from None
        model = request.model
        if not self._loaded or self._loaded[0] != model.config.id:
            self._loaded = None
            weights = fetch_weights(model.config.id, self.root)
            try:
                which: Any = mistralrs.Which.Plain(model_id=str(weights), dtype=mistralrs.ModelDType.F32)
                self._loaded = (
                    model.config.id,
                    mistralrs.Runner(which, in_situ_quant="Q8_0", token_source="none"),
                )
            except Exception as error:
                raise Failure("model", f"its weights did not load: {error}", cause="unknown_model") from None
        body: dict[str, Any] = {
            "model": "default",
            "messages": [
                {"role": message.role, "content": message.content} for message in request.conversation
            ],
            "max_tokens": model.max_tokens,
            **{name: model.settings[name] for name in ("temperature", "min_p") if name in model.settings},
            **model.config.extra_body,
        }
        try:
            done: Any = self._loaded[1].send_chat_completion_request(mistralrs.ChatCompletionRequest(**body))
        except Exception as error:
            raise Failure("rejected", str(error)) from None
        text, usage = done.choices[0].message.content or "", done.usage
        completion = Completion(
            text, (done.choices[0].finish_reason,), usage=Usage(usage.prompt_tokens, usage.completion_tokens)
        )
        return replace(
            self._readers[model.key].read(completion, text, {}),
            body=body,
            sent={name: value for name, value in body.items() if name != "messages"},
            dropped=("effort",) if model.config.effort else (),
        )
