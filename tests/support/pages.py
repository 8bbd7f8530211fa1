"""The examples in the docs."""

import re

from tests.support.workspace import REPOSITORY


def page(name):
    return (REPOSITORY / name).read_text(encoding="utf-8")


def python_blocks(name):
    return re.findall(r"```python\n(.*?)```", page(name), re.S)
