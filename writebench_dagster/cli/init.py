"""writebench init"""

from pathlib import Path

from writebench_dagster.cli.output import say
from writebench_dagster.config.bundled import bundled_files
from writebench_dagster.config.load import CONFIG_NAME
from writebench_dagster.errors import InputError


def init() -> None:
    """Write a commented writebench.toml that works with one key and costs little."""
    try:
        with Path(CONFIG_NAME).open("x", encoding="utf-8") as file:
            file.write(bundled_files("init")[CONFIG_NAME])
    except FileExistsError:
        raise InputError(
            f"There is a {CONFIG_NAME} here already. Edit it, or start in another folder."
        ) from None
    except OSError as error:
        raise InputError(f"{CONFIG_NAME} cannot be written here: {error.strerror}.") from None
    say(f"Wrote {CONFIG_NAME}. Put OPENROUTER_API_KEY=... in .env, and then: writebench run")
