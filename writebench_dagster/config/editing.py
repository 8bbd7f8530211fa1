"""Add to writebench.toml, and keep its comments and its layout."""

import re
import shutil
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import tomlkit

from writebench_dagster.config.load import CONFIG_NAME, load_settings, variables_in
from writebench_dagster.config.starter import choose_starter
from writebench_dagster.errors import InputError
from writebench_dagster.readers.bundled import bundled_files
from writebench_dagster.readers.files import read_text, unfenced

_SUITE = re.compile(r"(?m)^\[suites\.\w+\].*\n(?:.+\n)*\n?")


def config_text(config: Path) -> str:
    """Read a sound config, or else give the starter's with no suite."""
    if config.exists():
        load_settings(config)
        return unfenced(read_text(config)).removesuffix("\n") + "\n"
    return _SUITE.sub("", choose_starter(variables_in(config.parent)).text)


def without_starter_suite(text: str) -> str:
    """Turn the starter's suite into a comment, if it stands just as `init` wrote it."""
    (table,) = _SUITE.findall(bundled_files("init")[CONFIG_NAME])
    return text.replace(f"\n{table}", "\n" + re.sub(r"(?m)^(?=.)", "# ", table))


def with_suite(text: str, name: str, options: Mapping[str, Any]) -> str:
    """Add a suite's table to the end of a config's text."""
    # A text's own "${" would be taken for a variable.
    options = {
        key: value.replace("${", "$ {") if isinstance(value, str) else value for key, value in options.items()
    }
    lines = (f"{key} = {_written(value).as_string()}\n" for key, value in options.items())
    table = f"[suites.{tomlkit.key(name).as_string()}]\n{''.join(lines)}"
    with suppress(tomllib.TOMLDecodeError):
        if tomllib.loads(added := f"{text}\n{table}")["suites"][name] == options:
            return added
    raise InputError(
        f"{CONFIG_NAME} cannot be added to safely. Give each of its suites a [suites.NAME] heading."
    )


def _written(value: Any) -> Any:
    if isinstance(value, dict):
        table = tomlkit.inline_table()
        table.update(value)
        return table
    is_long = isinstance(value, str) and "\n" in value
    return tomlkit.string(value, multiline=True) if is_long else tomlkit.item(value)


def save_config(config: Path, text: str) -> None:
    """Replace the file whole, or leave it as it was."""
    target = config.resolve()
    unfinished = target.with_name(f".{target.name}.new")
    try:
        if target.exists() and read_text(target) == text:
            return
        is_windows = target.exists() and b"\r\n" in target.read_bytes()
        unfinished.touch(0o600 if target.exists() else 0o666)
        unfinished.write_text(text, encoding="utf-8", newline="\r\n" if is_windows else "\n")
        if target.exists():
            shutil.copymode(target, unfinished)
        unfinished.replace(target)
    except OSError as error:
        raise InputError(f"{config} cannot be written: {error.strerror}. Mend that and run again.") from None
