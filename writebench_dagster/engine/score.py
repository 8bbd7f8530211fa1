"""The free metrics of a person's own texts."""

import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from writebench_dagster.errors import InputError
from writebench_dagster.readers.documents import DOCUMENT_SUFFIXES, read_document
from writebench_dagster.readers.files import list_files
from writebench_dagster.readers.word_lists import bundled_style_model, bundled_vocabulary
from writebench_dagster.text.diversity import creativity_metrics, reward_weights, weighted_reward
from writebench_dagster.text.slop import SlopLists, find_slop, slop_score
from writebench_dagster.text.style import style_score


def read_texts(paths: Sequence[Path]) -> dict[str, str]:
    """Each file's prose, by its path as given. A folder stands for the documents in it."""
    texts: dict[str, str] = {}
    for path in paths:
        files = list_files(path, DOCUMENT_SUFFIXES) if path.is_dir() else [path]
        if not files:
            raise InputError(f"{path} holds no {', '.join(DOCUMENT_SUFFIXES)} file. Name the files to score.")
        texts |= {str(file): _tidy(read_document(file)) for file in files}
    return texts


def _tidy(text: str) -> str:
    """Without the differences that a reader cannot see: split accents, and odd or trailing spaces."""
    lines = unicodedata.normalize("NFC", text).split("\n")
    return "\n".join(" ".join(line.split()) for line in lines)


def free_metrics(text: str, lists: SlopLists, prompt: str = "") -> dict[str, Any]:
    creativity = creativity_metrics(text, bundled_vocabulary(), prompt)
    hits, line, reached = [], 1, 0
    for hit in find_slop(text, lists):
        line, reached = line + text.count("\n", reached, hit.start), hit.start
        hits.append({"phrase": " ".join(hit.phrase.split()), "kind": hit.kind, "line": line})
    return {
        "word_count": len(text.split()),
        "slop": slop_score([text], lists),
        "style_score": style_score(text, bundled_style_model()),
        "reward": weighted_reward(creativity, reward_weights({})),
        **creativity,
        "contrasts": sum(hit["kind"] == "contrast" for hit in hits),
        "slop_found": hits,
    }
