"""Follow a guide as its reader would, with the commands and settings that its Markdown shows."""

import re
import shlex
from difflib import SequenceMatcher

import tomlkit

from tests.support.pages import page

LIKENESS = 0.8  # a few words of a sentence may change before the guide counts as stale


def shape(line):
    """The words of a line, with every figure alike."""
    return re.sub(r"[-+]?\d[\d.,:]*≈?", "0", re.sub("─+", "─", line)).split()


def missing(shown, printed):
    """The lines of `shown` that have no like in `printed`, where lines may wrap and `...` is a gap."""
    words = shape(printed)

    def is_printed(line):
        likeness = 1 if line[:2] == ["#", "Model"] else LIKENESS  # a board's headings must all be there
        starts = range(max(len(words) - len(line), 0) + 1)
        return any(SequenceMatcher(None, line, words[n : n + len(line)]).ratio() >= likeness for n in starts)

    return [line for line in shown.replace("...", "\n").splitlines() if not is_printed(shape(line))]


class Reader:
    """`stand_ins` maps the first words of a command that cannot run here to a function of its words."""

    def __init__(self, guide, space, stand_ins=None):
        self.space, self.stand_ins = space, stand_ins or {}
        self.text = page(f"docs/guides/{guide}.md")

    def follow(self):
        """Take the blocks in order. A `text` block is what the `sh` block before it prints."""
        printed = ""
        for language, block in re.findall(r"```(\w*)\n(.*?)```", self.text, re.S):
            if language == "sh":
                printed = "".join(map(self._run, block.splitlines()))
            elif language == "text":
                assert missing(block, printed) == [], printed
            elif language == "toml":
                self.edit(block)

    def edit(self, settings):
        """Replace these keys of writebench.toml. A block whose comment starts with "Add" is appended."""
        config = self.space.root / "writebench.toml"
        text = config.read_text(encoding="utf-8")
        if settings.startswith("# Add"):
            text += f"\n{settings}"
        else:
            text = tomlkit.dumps(tomlkit.parse(text).unwrap() | tomlkit.parse(settings).unwrap())
        config.write_text(text, encoding="utf-8")

    def _run(self, line):
        command, _, status = line.partition("  # exit status ")
        command, _, kept = command.partition(" > ")
        words = shlex.split(command, comments=True)
        for start, stand_in in self.stand_ins.items():
            if command.startswith(start):
                return stand_in(words) or ""
        assert words[0] == "writebench", line
        done = self.space.cli(*words[1:], status=int(status or 0))
        print(f"$ {line}\n{done.stderr}{done.stdout}")  # `pytest -s` gives the output to paste into a guide
        if kept:
            (self.space.root / kept).write_text(done.stdout, encoding="utf-8")
        return done.stderr + done.stdout
