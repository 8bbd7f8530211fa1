"""Write and score one run's stories, going on from what its runs file holds."""

from dataclasses import dataclass, replace
from pathlib import Path

from writebench_dagster.calls.caller import Caller
from writebench_dagster.eqbench.drop_in.invocation import Invocation, Listener
from writebench_dagster.eqbench.drop_in.scratch import entry_for, open_scratch, scratch_folder
from writebench_dagster.eqbench.history import Run, Story
from writebench_dagster.eqbench.stored import stories_of
from writebench_dagster.eqbench.storing import Importer
from writebench_dagster.errors import InputError
from writebench_dagster.pipeline.job import Job
from writebench_dagster.pipeline.stages import run_stage
from writebench_dagster.records import Prompt, fingerprint
from writebench_dagster.results.partitions import DraftPartition
from writebench_dagster.store.imports import ImportedJudgment, text_fingerprint
from writebench_dagster.suites.base import JudgedSuite
from writebench_dagster.workspace.opened import OpenWorkspace
from writebench_dagster.workspace.setup import SuiteSetup


@dataclass(frozen=True)
class Scored:
    run: Run
    expected: int  # stories
    is_complete: bool  # whether the same command would find nothing to ask
    has_lost_judgments: bool  # to failures that another try may get past
    prompts: list[Prompt]
    unpaired: frozenset[str]  # prompt ids
    caller: Caller


def score_run(asked: Invocation, earlier: Run, ledger: Path, listener: Listener) -> Scored:
    options = {"iterations": max([asked.iterations, *(story.iteration for story in earlier.stories)])}
    models = [entry_for(asked.model, "test", frozen=asked.skip_generation)]
    revision = redo_revision(earlier) if asked.redo_judging else None
    with scratch_folder(ledger) as folder:
        with open_scratch(asked, folder, ledger, options, models, revision) as workspace:
            setup = workspace.setup()
            setup.check()
            _check_prompts(asked, setup, earlier)
            Importer(setup).add_stories(
                setup.roster.writers[0], (_standing(asked, story) for story in earlier.stories)
            )
            setup.store.imports.register()
        with open_scratch(asked, folder, ledger, options, models, revision) as workspace:
            return _score(asked, workspace, earlier, listener)


def redo_revision(earlier: Run) -> str:
    """Label a redo's judge by the stored run, so that an interrupted one goes on from its own replies.

    The label is part of each call's key, so the records are spelled as the first release spelled them.
    """
    spelled = repr(earlier).replace(f"{ImportedJudgment.__name__}(reply=", "Judgment(reply=")
    return f"redo {fingerprint(spelled)}"


def _check_prompts(asked: Invocation, setup: SuiteSetup, earlier: Run) -> None:
    for story in earlier.stories:
        prompt = setup.prompts.get(story.prompt.id)
        if prompt and text_fingerprint(prompt.text) != text_fingerprint(story.prompt.text):
            raise InputError(
                f"The run {earlier.run_id!r} in {asked.runs_file} was written to another prompt {prompt.id}. "
                "Resume it with the prompts that it used, or give a new --run-id."
            )


def _standing(asked: Invocation, story: Story) -> Story:
    """The story with the judgments that stand: all of them, or in a redo those of the skipped parts."""
    kept = {k: j for k, j in story.judgments.items() if not asked.redo_judging or k[1] in asked.skipped_parts}
    return replace(story, judgments=kept)


def _score(asked: Invocation, workspace: OpenWorkspace, earlier: Run, listener: Listener) -> Scored:
    setup = workspace.setup()
    (model,), skipped = setup.roster.writers, set[object]()
    job = Job(setup, (model,), setup.iterations)
    caller = Caller(
        workspace.store, workspace.budget("eqbench"), allows=lambda request: request.messages not in skipped
    )
    with listener.watching(caller):
        drafts = run_stage(job, "drafts", caller)
        for iteration in setup.iterations if asked.skipped_parts else ():
            for piece, _ in DraftPartition(setup, model, iteration).pieces:
                assert isinstance(setup.suite, JudgedSuite)
                questions = setup.suite.questions(piece, False)
                skipped.update(each.messages for each in questions if each.part in asked.skipped_parts)
        judgments = run_stage(job, "judgments", caller)
    stories = stories_of(setup, model, setup.roster.panel)
    run = replace(earlier, judges=[judge.label for judge in setup.roster.panel], stories=stories)
    is_complete = all(each.is_settled and not each.absent for each in (*drafts.values(), *judgments.values()))
    unpaired = setup.pairing.skipped_prompts if setup.pairing else frozenset()
    has_lost = bool(caller.halts.causes) or any(each.failed for each in judgments.values())
    return Scored(
        run,
        len(setup.prompts) * len(setup.iterations),
        is_complete,
        has_lost,
        list(setup.prompts.values()),
        unpaired,
        caller,
    )
