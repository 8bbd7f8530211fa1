"""The models that fix the scale of `elo_norm`."""

import re

from writebench_dagster.results.snapshot import Snapshot

DEFAULT_ANCHORS = {"deepseek/deepseek-r1": 1500.0, "mistralai/ministral-3b": 200.0}


def find_anchors(snapshot: Snapshot) -> tuple[dict[int, float], list[str]]:
    """Find each anchor's value by model number, and the names of the anchors that are not on the board."""
    suite = snapshot.setup.suite
    wanted = suite.options.anchors if suite.has_anchors else suite.options.anchors or {}
    writers = [
        (n, writer) for n, writer in enumerate(snapshot.writers) if writer and snapshot.drafts(writer.key)
    ]
    found, absent = {}, []
    for name, value in (DEFAULT_ANCHORS if wanted is None else wanted).items():
        matches = [n for n, writer in writers if writer.name == name] or [
            n for n, w in writers if _spelling(name) in (_spelling(w.config.id), _spelling(w.name))
        ]
        if matches:
            found[matches[0]] = value
        else:
            absent.append(name)
    return found, absent


def _spelling(name: str) -> str:
    """Spell deepseek-ai/DeepSeek-R1 and deepseek-r1:free alike, and a distilled or later R1 otherwise."""
    last = re.sub(r"(:free|:nitro|[-:]latest|-2410)$", "", name.lower().rpartition("/")[2])
    return re.sub(r"[^a-z0-9]", "", last)
