"""Write and score one run's stories, going on from what its runs file holds."""

from dataclasses import dataclass, replace
from pathlib import Path

from writebench_dagster.engine.bench import Bench
from writebench_dagster.engine.caller import Caller
from writebench_dagster.engine.drafts import DraftPartition
from writebench_dagster.engine.job import Job
from writebench_dagster.engine.sources import judge_label, register_import, text_fingerprint
from writebench_dagster.engine.stages import run_stage
from writebench_dagster.eqbench.drop_in.invocation import Invocation, Terminal
from writebench_dagster.eqbench.drop_in.scratch import Scratch, entry_for, scratch_folder
from writebench_dagster.eqbench.history import Run, Story
from writebench_dagster.eqbench.offline import SelectiveCaller
from writebench_dagster.eqbench.stored import stories_of
from writebench_dagster.eqbench.storing import Importer
from writebench_dagster.errors import InputError
from writebench_dagster.records import Prompt, fingerprint


@dataclass(frozen=True)
class Scored:
    run: Run
    expected: int  # stories
    is_complete: bool  # whether the same command would find nothing to ask
    has_lost_judgments: bool  # to failures that another try may get past
    prompts: list[Prompt]
    unpaired: frozenset[str]  # prompt ids
    caller: Caller


def score_run(asked: Invocation, earlier: Run, ledger: Path, terminal: Terminal) -> Scored:
    options = {"iterations": max([asked.iterations, *(story.iteration for story in earlier.stories)])}
    models = [entry_for(asked.model, "test", frozen=asked.skip_generation)]
    # An interrupted redo finds the stored run as it was, and so goes on from its own replies.
    revision = f"redo {fingerprint(repr(earlier))}" if asked.redo_judging else None
    with scratch_folder(ledger) as folder:
        with Scratch(asked, folder, ledger, options, models, revision) as workspace:
            bench = workspace.bench()
            bench.check()
            _check_prompts(asked, bench, earlier)
            Importer(bench).add_stories(
                bench.models[0], (_standing(asked, story) for story in earlier.stories)
            )
            register_import(bench, ())
        with Scratch(asked, folder, ledger, options, models, revision) as workspace:
            return _score(asked, workspace.bench(), earlier, terminal)


def _check_prompts(asked: Invocation, bench: Bench, earlier: Run) -> None:
    for story in earlier.stories:
        prompt = bench.prompts.get(story.prompt.id)
        if prompt and text_fingerprint(prompt.text) != text_fingerprint(story.prompt.text):
            raise InputError(
                f"The run {earlier.run_id!r} in {asked.runs_file} was written to another prompt {prompt.id}. "
                "Resume it with the prompts that it used, or give a new --run-id."
            )


def _standing(asked: Invocation, story: Story) -> Story:
    """The story with the judgments that stand: all of them, or in a redo those of the skipped parts."""
    kept = {k: j for k, j in story.judgments.items() if not asked.redo_judging or k[1] in asked.skipped_parts}
    return replace(story, judgments=kept)


def _score(asked: Invocation, bench: Bench, earlier: Run, terminal: Terminal) -> Scored:
    (model,), skipped = bench.models, set[object]()
    job = Job(bench, (model,), tuple(bench.iterations))
    caller = SelectiveCaller(bench.workspace, lambda request: request.messages not in skipped)
    with terminal.watching(caller):
        drafts = run_stage(job, "drafts", caller)
        for iteration in bench.iterations if asked.skipped_parts else ():
            for piece, _ in DraftPartition(bench, model, iteration).pieces:
                questions = bench.suite.questions(piece, False)
                skipped.update(each.messages for each in questions if each.part in asked.skipped_parts)
        judgments = run_stage(job, "judgments", caller)
    stories = stories_of(bench, model, bench.panel)
    run = replace(earlier, judges=list(map(judge_label, bench.panel)), stories=stories)
    is_complete = all(each.is_settled and not each.absent for each in (*drafts.values(), *judgments.values()))
    unpaired = bench.pairing.skipped_prompts if bench.pairing else frozenset()
    has_lost = bool(caller.sender.causes) or any(each.failed for each in judgments.values())
    return Scored(
        run, len(bench.scripts), is_complete, has_lost, list(bench.prompts.values()), unpaired, caller
    )
