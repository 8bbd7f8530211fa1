"""Criteria and judge templates from files: ours, a user's own, or EQ-Bench's."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from writebench_dagster.errors import InputError
from writebench_dagster.judging.rubric import Rubric, letters
from writebench_dagster.readers.files import read_text
from writebench_dagster.text.forms import plain_form
from writebench_dagster.text.wording import listed

MAX_CRITERIA = 100
MAX_WEIGHT = 1000
MAX_NAME = 100  # characters
_MARKS = f"Write (flaw), (weight 3) or (flaw, weight 0.5); a weight is a number from 0 to {MAX_WEIGHT:,}."
_BULLET = re.compile(r"^(?:[-*•–]|\d{1,3}[.)])\s+")
_FLAW = re.compile(r"[(\[]\s*(?:flaw|negative|lower is better)\s*[)\]]", re.I)
_BRACKETS = re.compile(r"[(\[（]([^()\[\]（）]{1,40})[)\]）]")
_FLAW_MARK = re.compile(
    r"\b(?:flaw|negative|lower is better|mangel|défaut|defecto|difetto|欠点|缺点)\b", re.I
)
_WEIGHT_MARK = re.compile(
    r"\b(?:weight|gewicht|poids|peso|重み|权重|x) ?[:=]? ?(\d{1,9}(?:[.,]\d{1,9})?)(?![\w%])", re.I
)
_UNREAD_MARK = re.compile(r"\d|\b(?:weight|flaw)\b", re.I)
_FLAWS_HEADING = re.compile(r"[#* ]*(?:flaws|negative criteria|lower is better)[*: ]*", re.I)
_NOT_A_NAME = re.compile(r'^[{\["|]|[\x00-\x1f]')
_OTHER_FORMATS = (".csv", ".tsv", ".xlsx", ".json", ".toml", ".yaml", ".yml", ".docx", ".rtf")


@dataclass(frozen=True)
class Criterion:
    name: str
    flaw: bool = False
    guidance: str = ""
    weight: float = 1


@dataclass(frozen=True)
class Criteria:
    entries: tuple[Criterion, ...]

    @cached_property
    def rubric(self) -> Rubric:
        flaws = frozenset(entry.name for entry in self.entries if entry.flaw)
        return Rubric(tuple(entry.name for entry in self.entries), flaws)

    @cached_property
    def weights(self) -> dict[str, float]:
        return {entry.name: entry.weight for entry in self.entries}

    @property
    def summary(self) -> str:
        """A sentence on how the criteria were read."""
        marks = (
            (e.name, ["a flaw"] * e.flaw + [f"weight {e.weight:g}"] * (e.weight != 1)) for e in self.entries
        )
        names = (f"{name} ({', '.join(own)})" if own else name for name, own in marks)
        return f"The score is the mean of {listed(names, 12)}."

    @cached_property
    def fields(self) -> dict[str, str]:
        """The values of a judge template's criteria fields."""
        guidance = (f"{entry.name}. {entry.guidance}" for entry in self.entries if entry.guidance)
        flaws = (entry.name for entry in self.entries if entry.flaw)
        return {
            "creative_writing_criteria": "\n".join(f"- {entry.name}" for entry in self.entries),
            "lower_is_better_criteria": ", ".join(flaws) or "none",
            "criteria_guidance": "\n".join(guidance) or "As named.",
        }

    @cached_property
    def for_people(self) -> dict[str, str]:
        """A line for each criterion, for a rater whose scale always has the best at the top."""
        return {
            entry.name: f"A flaw: rate high when it is absent. {entry.guidance}".strip()
            if entry.flaw
            else entry.guidance or "Rate high when the piece does this well."
            for entry in self.entries
        }

    def with_flaws(self, text: str, source: str, listed_in: str) -> "Criteria":
        """These criteria, of which the flaws are those named in `text`, one a line."""
        if not text.strip():
            raise InputError(f"{source} is empty. List the flaws, one a line, or write `# none` in it.")
        flaws = set()
        for number, entry in _entries(text, source):
            if (name := self.rubric.named(entry.name)) is None:
                raise InputError(
                    f"{source}, line {number}: {entry.name!r} is not among the criteria in {listed_in}. "
                    "Spell it as it is there, or remove the line."
                )
            flaws.add(name)
        return self.marking(flaws)

    def marking(self, flaws: Iterable[str]) -> "Criteria":
        """These criteria with exactly these flaws. Names that are not criteria are passed over."""
        names = {self.rubric.named(flaw) for flaw in flaws}
        return Criteria(tuple(replace(entry, flaw=entry.name in names) for entry in self.entries))


def parse_criteria(text: str, source: str, has_weights: bool = False) -> Criteria:
    """One criterion a line: `Name`, `Name: guidance`, `Name (flaw): guidance` or `Name (weight 3): guidance`.

    Without `has_weights` a weight is part of the name, as it was in the requests of earlier workspaces.
    """
    found: dict[str, Criterion] = {}
    for number, entry in _entries(text, source, has_weights):
        if letters(entry.name) in found:
            raise InputError(f"{source}, line {number}: {entry.name!r} is listed twice. Keep one.")
        if len(found) == MAX_CRITERIA:
            raise InputError(f"{source} lists more than {MAX_CRITERIA} criteria. Keep those that matter.")
        found[letters(entry.name)] = entry
    if not found:
        raise InputError(f"{source} lists no criteria. Write one a line, such as `Funny: I laughed aloud`.")
    return Criteria(tuple(found.values()))


def read_criteria(path: Path, flaws: Path | None = None, has_weights: bool = False) -> Criteria:
    if path.suffix.lower() in _OTHER_FORMATS:
        raise InputError(f"{path}: criteria go in a .txt or .md file, one a line, as `Name: guidance`.")
    criteria = parse_criteria(read_text(path), str(path), has_weights)
    return criteria.with_flaws(read_text(flaws), str(flaws), str(path)) if flaws else criteria


def read_template(path: Path, *required: str) -> str:
    """A template with these fields. Trimmed, so that an editor's last newline costs no new calls."""
    template = read_text(path).strip()
    if not template:
        raise InputError(f"{path} is empty. Restore it, or name another file.")
    for name in required:
        if f"{{{name}}}" not in template:
            raise InputError(f"{path} has no {{{name}}} field, so the model would not see it. Add the field.")
    return template


def data_folder(root: Path, folder: str, marker: str, what: str) -> Path:
    """The `eqbench_data` folder, which may also be given as the checkout that holds it."""
    path = root / Path(folder).expanduser()
    if not path.is_dir():
        raise InputError(f"eqbench_data: {path} is not a folder. Name the data folder of {what}.")
    return path / "data" if not (path / marker).exists() and (path / "data" / marker).exists() else path


def mean_by_name(rows: Iterable[Mapping[str, float]]) -> dict[str, float]:
    """Each name's mean over the rows that have it."""
    values: dict[str, list[float]] = {}
    for row in rows:
        for name, value in row.items():
            values.setdefault(name, []).append(value)
    return {name: sum(found) / len(found) for name, found in values.items()}


def _entries(text: str, source: str, has_weights: bool = False) -> Iterator[tuple[int, Criterion]]:
    under_flaws = False
    for number, raw in _joined(text) if has_weights else enumerate(text.split("\n"), 1):
        line = " ".join(raw.split())
        if line.startswith("#") or _FLAWS_HEADING.fullmatch(line):
            heading = _BRACKETS.sub("", line) if has_weights else line
            under_flaws = _FLAWS_HEADING.fullmatch(heading) is not None
        elif line:
            place = f"{source}, line {number}"
            line, is_flaw, weight = _without_marks(line, place) if has_weights else (line, False, 1.0)
            entry = _entry(line, place)
            yield number, replace(entry, flaw=entry.flaw or is_flaw or under_flaws, weight=weight)


def _joined(text: str) -> list[tuple[int, str]]:
    """Number the lines. One that is indented under guidance goes on with it, as a heading's comment does."""
    lines: list[tuple[int, str]] = []
    for number, line in enumerate(text.split("\n"), 1):
        start, above = lines[-1] if lines else (0, "")
        is_deeper = line.strip() and len(line) - len(line.lstrip()) > len(above) - len(above.lstrip())
        if is_deeper and re.match(r"[^#]*[:：]\s*\S", above) and not line.lstrip().startswith("#"):
            lines[-1] = start, f"{above} {line}"
        elif not (line.startswith("# ") and _FLAWS_HEADING.fullmatch(_BRACKETS.sub("", above).strip())):
            lines.append((number, line))
    return lines


def _without_marks(line: str, place: str) -> tuple[str, bool, float]:
    """Take out the brackets that mark a flaw or give a weight, and say what they did."""
    is_flaw, weight = False, 1.0

    def take(found: re.Match[str]) -> str:
        nonlocal is_flaw, weight
        said = plain_form(found[1]).replace("×", "x")
        if _WEIGHT_MARK.sub("", _FLAW_MARK.sub("", said)).strip(",; "):
            # Guidance may have any aside, but in a name it would pass for a mark and do nothing.
            if _UNREAD_MARK.search(said) and not re.search("[:：]", line[: found.start()]):
                raise InputError(f"{place}: {found[0]} is no mark. {_MARKS} Other asides go after the colon.")
            return found[0]
        is_flaw = is_flaw or _FLAW_MARK.search(said) is not None
        if given := _WEIGHT_MARK.search(said):
            weight = float(given[1].replace(",", "."))
        return ""

    plain = _BRACKETS.sub(take, line)
    if weight > MAX_WEIGHT:
        raise InputError(f"{place}: that weight is too large. {_MARKS}")
    return plain, is_flaw, weight


def _entry(line: str, place: str) -> Criterion:
    line, flaw_marks = _FLAW.subn("", _BULLET.sub("", line))
    name, colon, guidance = line.replace("：", ":").partition(":")
    name, guidance = " ".join(name.strip("*_ ").split()), guidance.strip("* ")
    if not any(map(str.isalpha, name)) or len(name) > MAX_NAME or _NOT_A_NAME.search(name):
        raise InputError(
            f"{place}: expected a criterion's name, of at most {MAX_NAME} characters. "
            "Write plain lines such as `Funny: I laughed aloud` or `Padding (flaw): could be cut`."
        )
    if colon and not guidance:
        raise InputError(
            f"{place}: nothing follows the colon. Put a criterion's guidance on the same line, "
            "or start a heading with #."
        )
    return Criterion(name, flaw_marks > 0, guidance)
