"""The voice suite's templates. Data that a workspace pinned earlier lacks the later ones."""

from collections.abc import Mapping


def template(files: Mapping[str, str], name: str) -> str:
    return files[f"templates/{name}.md"].strip()


def has_template(files: Mapping[str, str], name: str) -> bool:
    return f"templates/{name}.md" in files
