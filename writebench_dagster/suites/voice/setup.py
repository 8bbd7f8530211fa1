"""Make a voice folder and switch it on in writebench.toml, adding to what is there and replacing nothing."""

import tomllib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import tomlkit

from writebench_dagster.config.editing import config_text, save_config, without_starter_suite
from writebench_dagster.config.load import load_settings
from writebench_dagster.errors import InputError
from writebench_dagster.readers.bundled import bundled_files
from writebench_dagster.readers.files import read_text
from writebench_dagster.store.boards import Boards
from writebench_dagster.store.files import open_files
from writebench_dagster.suites.registry import DEFAULT_SUITE
from writebench_dagster.suites.voice.folder import FORM, GUIDES, read_documents

SUITE = "voice"
DEFAULT_FOLDER = "voice"
AUTHOR = "author"


def voice_folder_name(config: Path) -> str:
    """The config's own folder, if it names one. A faulty config is refused here, before any change."""
    named = load_settings(config).config.suites.get(SUITE, {}).get("folder") if config.exists() else None
    return named if isinstance(named, str) and named else DEFAULT_FOLDER


def has_idle_starter(config: Path) -> bool:
    """Say whether the config has the suite that a plain `init` wrote, unchanged and with no board."""
    text = config_text(config)
    if without_starter_suite(text) == text:
        return False
    return not Boards(open_files(load_settings(config)), DEFAULT_SUITE).numbers()


def config_with_voice(config: Path, with_author: bool = False) -> str:
    """The config's text, or the starter's, with the voice suite on and perhaps the author's row."""
    folder = voice_folder_name(config)
    table = f"[suites.{SUITE}]\n{tomlkit.dumps({'folder': folder})}"
    text = without_starter_suite(config_text(config)) if has_idle_starter(config) else config_text(config)
    wanted = tomllib.loads(text)
    author = _switch_on(wanted, folder, with_author)
    row = f"\n{tomlkit.dumps({'models': [author]})}" if author else ""
    edited = tomlkit.parse(text)
    _switch_on(edited, folder, with_author)
    # tomlkit misplaces keys in some layouts, so each way of writing it is checked by reading it back.
    for candidate in (text, text + row, f"{text}\n{table}{row}", tomlkit.dumps(edited)):
        with suppress(tomllib.TOMLDecodeError):
            if tomllib.loads(candidate) == wanted:
                return candidate
    raise InputError(f"{config} cannot be added to safely. Put this in it, and run again:\n\n{table}{row}")


def _switch_on(config: Any, folder: str, with_author: bool) -> dict[str, Any] | None:
    """Change a parsed config in place, and return the author's row if one was added."""
    config.setdefault("suites", {})
    config["suites"].setdefault(SUITE, {})
    options, entries = config["suites"][SUITE], config.get("models", [])
    options.setdefault("folder", folder)
    references = f"{folder.rstrip('/')}/references"
    if not with_author or any(entry.get("id") == references for entry in entries):
        return None
    name = references if any(entry.get("name", entry.get("id")) == AUTHOR for entry in entries) else AUTHOR
    author = {"id": references, "provider": "folder", "name": name, "suites": [SUITE]}
    if entries:
        entries.append(author)
    else:
        config["models"] = [author]
    if isinstance(options.get("models"), list):
        options["models"].append(name)
    return author


def starting_files(example: bool = False, form: str | None = None) -> dict[str, str]:
    """The blank folder or the example voice, with the metrics and weights to edit."""
    data, prefix = bundled_files(SUITE), "example/" if example else "blank/"
    rubric = {path: text for path, text in data.items() if path.startswith(("metrics/", "weights"))}
    own = {path.removeprefix(prefix): text for path, text in data.items() if path.startswith(prefix)}
    if form:
        explanation = own[f"{FORM}.md"].rstrip().rpartition("\n")[0]
        own[f"{FORM}.md"] = f"{explanation}\n{form}\n"
    return rubric | own


def start_voice(config: Path, example: bool, form: str | None) -> str:
    """Make a blank or example voice folder beside the config, switch it on, and return its name."""
    name, text = voice_folder_name(config), config_with_voice(config)
    check_unstarted(config.parent / name, {})
    add_files(config.parent / name, starting_files(example, form))
    save_config(config, text)
    return name


def check_unstarted(folder: Path, incoming: Mapping[str, str | None]) -> None:
    """Raise unless these files can join the folder. A text of None is one that is not written yet."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Move it, so that the voice folder can go there.")
    for name, document in read_documents(folder).items():
        is_taken = name in GUIDES or incoming.get(f"{name}.md", document.text) not in (None, document.text)
        if document.text and is_taken:
            raise InputError(
                f"{document.source} is there already. Edit that voice, or move {folder} away first."
            )


def add_files(folder: Path, files: Mapping[str, str]) -> None:
    """Write what the folder lacks, under any suffix. Only our own untouched blanks are replaced."""
    blanks = starting_files()
    try:
        for name, text in files.items():
            path = folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            twins = [other for other in path.parent.iterdir() if other.stem.lower() == path.stem.lower()]
            if not twins or (twins == [path] and read_text(path) == blanks.get(name)):
                path.write_text(text.rstrip("\n") + "\n", encoding="utf-8")
    except OSError as error:
        raise InputError(f"{folder} cannot be written: {error.strerror}. Mend that and run again.") from None
