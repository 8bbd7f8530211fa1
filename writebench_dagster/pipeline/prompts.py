"""The prompts table, which the stages start from."""

from writebench_dagster.store.rows import PromptRow
from writebench_dagster.workspace.setup import SuiteSetup


def prompt_rows(setup: SuiteSetup) -> list[PromptRow]:
    """Lay out the prompts that the config and the pinned data give."""
    return [
        PromptRow(
            prompt_id=p.id, category=p.category, title=p.title, text=p.text, modifiers=list(p.modifiers)
        )
        for p in setup.prompts.values()
    ]


def store_prompts(setup: SuiteSetup) -> list[PromptRow]:
    setup.data.pin()
    setup.store.write_table(PromptRow, rows := prompt_rows(setup))
    return rows
