"""The models that fix the scale of `elo_norm`."""

import re

from writebench_dagster.engine.evidence import Evidence

DEFAULT_ANCHORS = {"deepseek/deepseek-r1": 1500.0, "mistralai/ministral-3b": 200.0}


def _spelling(name: str) -> str:
    """The same for deepseek-ai/DeepSeek-R1 and deepseek-r1:free, and not for a distilled or later R1."""
    last = re.sub(r"(:free|:nitro|[-:]latest|-2410)$", "", name.lower().rpartition("/")[2])
    return re.sub(r"[^a-z0-9]", "", last)


def find_anchors(evidence: Evidence) -> tuple[dict[int, float], list[str]]:
    """Each anchor's value by model number, and the names of the anchors that are not on the board."""
    wanted = evidence.bench.options.anchors
    models = [(n, m) for n, m in enumerate(evidence.models) if m and evidence.digests[m.key].pieces]
    found, absent = {}, []
    for name, value in (DEFAULT_ANCHORS if wanted is None else wanted).items():
        matches = [n for n, model in models if model.name == name] or [
            n for n, model in models if _spelling(name) in (_spelling(model.config.id), _spelling(model.name))
        ]
        if matches:
            found[matches[0]] = value
        else:
            absent.append(name)
    return found, absent
