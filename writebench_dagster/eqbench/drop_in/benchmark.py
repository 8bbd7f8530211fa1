"""One command from start to finish: find its run, score it, rate it, and bring the files up to date."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import count
from pathlib import Path

from writebench_dagster.calls.caller import Caller
from writebench_dagster.eqbench import elo_file
from writebench_dagster.eqbench.drop_in.invocation import Invocation, Listener
from writebench_dagster.eqbench.drop_in.ladder import Rated, rate_run
from writebench_dagster.eqbench.drop_in.scoring import Scored, score_run
from writebench_dagster.eqbench.drop_in.scratch import providers_for
from writebench_dagster.eqbench.entries import JsonFile
from writebench_dagster.eqbench.fields import Fields
from writebench_dagster.eqbench.history import Run
from writebench_dagster.eqbench.rewriting import locked, put_entry, stored_entries
from writebench_dagster.eqbench.runs_file import Json
from writebench_dagster.eqbench.survey import Survey, survey
from writebench_dagster.errors import InputError
from writebench_dagster.records import fingerprint
from writebench_dagster.store.files import STORE_FOLDER

_UNNAMED = "run{}"  # the ids of runs that were given none


@dataclass(frozen=True)
class Result:
    key: str
    run_id: str
    entry: Json | None  # as it now stands in the runs file; None if nothing was written
    scored: Scored
    rated: Rated | None

    @property
    def callers(self) -> list[Caller]:
        return [self.scored.caller, *([self.rated.caller] if self.rated and self.rated.caller else [])]


def run_benchmark(asked: Invocation, listener: Listener) -> Result:
    providers_for(asked)  # every fault in the variables and the files is found before any call
    runs = _survey(asked)
    for path in filter(None, (asked.runs_file, asked.elo_file)):
        if not path.exists() and (zipped := path.with_suffix(".zip")).exists():
            listener.warn(f"{zipped} is not used until it is unzipped, so {path} starts empty.")
    key, run_id = _find_run(asked, runs)
    ledger = _ledger_path(asked, key)
    with locked(ledger, lambda: listener.inform(f"Waiting for another command that is on the run {key}.")):
        stored = next((entry.value for entry in stored_entries(asked.runs_file) if entry.key == key), None)
        earlier = _earlier_run(asked, key, run_id, stored)
        listener.inform(f"{'Resuming' if stored or ledger.exists() else 'Starting'} the run {key}.")
        scored = score_run(asked, earlier, ledger, listener)
        # Half a redo would mix two judgings, so the stored scores stand until all are in hand.
        is_half_redone = stored and asked.redo_judging and scored.has_lost_judgments
        if is_half_redone or not (stored or _is_worth_a_place(asked, scored)):
            return Result(key, run_id, None, scored, None)
        entry = asked.runs_format.written(scored.run, scored.is_complete, stored, earlier.stories)
        rated = _save(asked, key, entry, scored, runs, ledger, listener)
        result = Result(key, run_id, entry, scored, rated)
        if scored.is_complete and not any(each.errors or each.halts.causes for each in result.callers):
            _forget(ledger)
        return result


def _survey(asked: Invocation) -> Survey:
    found = survey([JsonFile(asked.runs_file)] * asked.runs_file.exists(), asked.runs_format)
    others = [suite for suite, runs in found.runs.items() if runs and suite != asked.runs_format.suite]
    if found.rated or found.given_prompts or others:
        raise InputError(
            f"{asked.runs_file} is not a {asked.runs_format.suite} runs file, and was left as it is. "
            "Name another with --runs-file."
        )
    if asked.elo_file and asked.elo_file.exists():
        ratings = survey([JsonFile(asked.elo_file)])
        if any(ratings.runs.values()) or ratings.given_prompts:
            raise InputError(f"{asked.elo_file} does not hold ratings, and was left as it is. Move it away.")
    return found


def _find_run(asked: Invocation, found: Survey) -> tuple[str, str]:
    """The run's key and id. With no id, that is a new run, unless the last such one is unfinished."""
    runs_format = asked.runs_format
    runs = {key: outline for (_, key), outline in found.runs[runs_format.suite].items()}
    own = {outline.run_id: key for key, outline in runs.items() if outline.model == asked.model}
    run_id = asked.run_id
    if not run_id and own and (asked.redo_judging or asked.skip_generation):
        run_id = max(own, key=lambda each: runs[own[each]].started)
    for unnamed in map(_UNNAMED.format, count(1)):
        run = runs.get(runs_format.key(unnamed, asked.model))
        if run is None or (run.model == asked.model and not run.is_finished and run.judges == asked.judges):
            break
    run_id = run_id or unnamed
    return own.get(run_id) or runs_format.key(run_id, asked.model), run_id


def _earlier_run(asked: Invocation, key: str, run_id: str, stored: object) -> Run:
    if stored is None:
        if asked.skip_generation:
            raise InputError(
                f"{asked.runs_file} has no run {key}, so --skip-generation leaves nothing to judge. "
                "Check --runs-file and --run-id."
            )
        return Run(asked.model, run_id, asked.judges, [], datetime.now().isoformat())
    run = asked.runs_format.read(key, Fields(stored, f"{asked.runs_file}: {key}"))
    if run.model != asked.model:
        raise InputError(f"In {asked.runs_file}, {key} is a run of {run.model}. Give another --run-id.")
    if (
        set(run.judges) - set(asked.judges)
        and any(s.judgments for s in run.stories)
        and not asked.redo_judging
    ):
        raise InputError(
            f"The run {key} was judged by {', '.join(run.judges)}. Resume it with that --judge-model, add "
            "--redo-judging to replace its scores, or give a new --run-id."
        )
    return run


def _is_worth_a_place(asked: Invocation, scored: Scored) -> bool:
    """A wrong key or model name leaves nothing in the files. What was paid for waits in the ledger."""
    is_unjudged_on_purpose = asked.skipped_parts >= set(asked.runs_format.parts)
    return any(s.score is not None or (s.replies and is_unjudged_on_purpose) for s in scored.run.stories)


def _save(
    asked: Invocation, key: str, entry: Json, scored: Scored, runs: Survey, ledger: Path, listener: Listener
) -> Rated | None:
    results = entry["results"]["benchmark_results"]
    if "protocol" in asked.options:
        entry.setdefault("creative_prompts_file", _prompts_file(asked))
        for name in elo_file.run_figures(None):
            results.setdefault(name, "N/A" if asked.elo_file else "Skipped")
    is_stopped = any(halt.cause != "failed_calls" for halt in scored.caller.halts.causes)
    if not asked.elo_file or is_stopped or all(story.score is None for story in scored.run.stories):
        put_entry(asked.runs_file, key, entry)
        return None
    # Until its matchups are in, the run is one that a command with no --run-id goes on with.
    put_entry(asked.runs_file, key, entry | {"status": "running"})
    rated = rate_run(asked, scored, runs, ledger, listener)
    results |= elo_file.run_figures(rated.row)
    entry |= {} if rated.is_complete else {"status": "running"}
    put_entry(asked.runs_file, key, entry)
    return rated


def _prompts_file(asked: Invocation) -> str:
    if "prompts" not in asked.options:
        return "WriteBench's own"
    path = Path(asked.options["prompts"])
    return path.relative_to(asked.root).as_posix() if path.is_relative_to(asked.root) else path.name


def _ledger_path(asked: Invocation, key: str) -> Path:
    """One for each run: a new run id means new stories, whatever is now served under the model's id."""
    runs_file = asked.runs_file.resolve()
    where = runs_file.relative_to(asked.root) if runs_file.is_relative_to(asked.root) else runs_file
    name = f"{re.sub(r'[^A-Za-z0-9_-]+', '_', key)[:60]}-{fingerprint(where.as_posix(), key)[:8]}.sqlite"
    return asked.root / STORE_FOLDER / "eqbench" / name


def _forget(ledger: Path) -> None:
    """The files now hold all that it did. Kept, it would answer a later run that reused the id."""
    for ending in ("", "-wal", "-shm"):
        with suppress(OSError):
            ledger.with_name(ledger.name + ending).unlink()
