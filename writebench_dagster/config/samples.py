"""A free config that ranks the sample drafts which ship with the package."""

from typing import Any

from writebench_dagster.readers.bundled import DATA

SAMPLES = DATA / "demo"


def sample_writers() -> list[str]:
    return sorted(folder.name for folder in (SAMPLES / "drafts").iterdir() if folder.is_dir())


def sample_config() -> dict[str, Any]:
    return {
        "models": [
            {"id": str(SAMPLES / "drafts" / name), "provider": "folder", "name": name}
            for name in sample_writers()
        ],
        "judges": [{"id": "style", "provider": "builtin"}],
        "suites": {"creative": {"iterations": 1, "prompts": str(SAMPLES / "prompts.json")}},
    }
