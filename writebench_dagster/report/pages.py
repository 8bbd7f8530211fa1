"""Turn a template into a page. Every value is escaped, unless it is a chart."""

from functools import cache
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from writebench_dagster.records import fingerprint
from writebench_dagster.report import figures
from writebench_dagster.text.display import printable
from writebench_dagster.text.wording import counted, dollars, listed
from writebench_dagster.version import VERSION

_HERE = Path(__file__).parent


def render(template: str, path: str, **values: Any) -> str:
    """`path` is the page's place in the site, from which its links are worked out."""
    return _environment().get_template(template).render(root="../" * path.count("/"), **values)


@cache
def static_files() -> dict[str, str]:
    files = sorted((_HERE / "static").iterdir())
    return {f"writebench/{file.name}": file.read_text(encoding="utf-8") for file in files}


@cache
def design_fingerprint() -> str:
    """Changes with the code and the templates, so that an upgrade redoes the pages."""
    sources = sorted(
        file for pattern in ("*.py", "charts/*.py", "templates/*") for file in _HERE.glob(pattern)
    )
    return fingerprint(VERSION, [file.read_text(encoding="utf-8") for file in sources])


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_HERE / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        finalize=_shown,
    )
    environment.filters |= {
        "counted": counted,
        "listed": listed,
        "dollars": dollars,
        "figure": figures.figure,
        "brief": figures.brief,
        "signed": figures.signed,
        "percent": figures.percent,
        "price": figures.price,
        "day": figures.day,
        "settings": figures.settings,
    }
    return environment


def _shown(value: Any) -> Any:
    if isinstance(value, str) and not isinstance(value, Markup):
        return printable(value.replace("\r\n", "\n"))
    return "" if value is None else value
