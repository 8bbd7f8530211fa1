"""A comparison in Markdown, for a pull request. Names and texts are never read as markup."""

import re
from collections.abc import Iterable, Sequence

from writebench_dagster.api.compare import Comparison
from writebench_dagster.cli.compare_text import GATE_TITLES, interval, signed
from writebench_dagster.text.display import markdown_text
from writebench_dagster.text.wording import figure


def comparison_markdown(result: Comparison) -> str:
    gate = result.gate
    title = f"{GATE_TITLES[gate.result]}: " if gate else ""
    blocks = [f"### {_text(f'{title}{result.a} against {result.b}, in {result.suite}')}"]
    blocks += [_list(gate.reasons)] if gate else []
    gaps = [
        ["Score", signed(result.score_difference, 1), interval(result.score_low, result.score_high, 1)],
        ["Elo", signed(result.difference, 0), interval(result.low, result.high, 0)],
    ]
    for row, level in zip(gaps, (result.score_level, result.level), strict=True):
        row.append(f"{100 * level:.3g}%")
    blocks += [_table(["Measure", "Difference", "Interval", "Level"], gaps)]
    if gate and any((*gate.failures_a.values(), *gate.failures_b.values())):
        counts = [
            [kind.capitalize(), str(n), str(gate.failures_b[kind])] for kind, n in gate.failures_a.items()
        ]
        blocks.append(_table(["Failed drafts", result.a, result.b], counts))
    advice = [result.to_settle.advice] if result.to_settle else []
    blocks.append(_list([result.verdict, *result.reasons, *advice, *result.notes]))
    worst = [
        [f"{each.prompt} {each.title}", figure(each.a), figure(each.b), each.words or "-"]
        for each in result.worst_prompts
    ]
    criteria = [
        [gap.criterion, signed(gap.difference), interval(gap.low, gap.high)] for gap in result.criteria
    ]
    for summary, headings, rows in (
        ("The prompts with the widest gaps", ["Prompt", result.a, result.b, "A judge said"], worst),
        ("Rubric criteria", ["Criterion", "Difference", "95% interval"], criteria),
    ):
        if rows:
            blocks.append(f"<details><summary>{summary}</summary>\n\n{_table(headings, rows)}\n\n</details>")
    return "\n\n".join(blocks)


def _text(text: str) -> str:
    """A zero-width space keeps GitHub from taking a word for a person, an issue or an address to link."""
    return re.sub(r"(?<!\w)@|#(?=\d)|:(?=//)|\bwww(?=\.)", "\\g<0>&#8203;", markdown_text(text))


def _list(sentences: Iterable[str]) -> str:
    # A name such as "# 1" or "1. a" would otherwise open a heading or a list of its own.
    return "\n".join("- " + re.sub(r"^(\d*)([-+#.)])", r"\1\\\2", _text(each)) for each in sentences)


def _table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = [[_text(cell) for cell in cells] for cells in (headings, *rows)]
    lines.insert(1, [":-"] * len(headings))
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
