"""The voice suite's templates."""

from collections.abc import Mapping


def template(files: Mapping[str, str], name: str) -> str:
    return files[f"templates/{name}.md"].strip()


def is_earlier_data(files: Mapping[str, str]) -> bool:
    """Say whether a workspace pinned these before there were forms, scored examples, mending and titles."""
    return "templates/mend.md" not in files
