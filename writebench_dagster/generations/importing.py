"""Put files of generations on a board. `run` then judges and pairs them."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from writebench_dagster.config.checkpoints import UNNAMED, Checkpoint, revised
from writebench_dagster.config.load import name_fault
from writebench_dagster.config.schema import ModelConfig
from writebench_dagster.errors import InputError
from writebench_dagster.generations.matching import Matcher
from writebench_dagster.generations.notes import import_notes, prompt_of
from writebench_dagster.generations.rows import OutputRow, read_outputs
from writebench_dagster.models.generated import GeneratedWriter, piece_from, place_of
from writebench_dagster.models.writers import IMPORT, ModelWriter, Writer
from writebench_dagster.results.partitions import DraftPartition
from writebench_dagster.store.checkpoints import Generation
from writebench_dagster.text.wording import listed
from writebench_dagster.workspace.setup import SuiteSetup


@dataclass(frozen=True)
class ImportedGenerations:
    """docs/checkpoints.md describes the fields."""

    suite: str
    models: list[str]
    generations: int
    new: int
    replaced: int
    failed: int
    unmatched: int
    unmatched_rows: list[str]
    notes: list[str]


def import_generations(
    setup: SuiteSetup, paths: Sequence[Path], model: str | None, revision: str | None, may_replace: bool
) -> ImportedGenerations:
    """Store nothing unless every file can be read, and no stored text would be lost unasked."""
    rows = [row for path in dict.fromkeys(paths) for row in read_outputs(path)]
    placed = {
        writer: Matcher(setup, writer).place(own) for writer, own in _by_writer(setup, rows, model, revision)
    }
    unmatched = [row for each in placed.values() for row in each.unmatched]
    notes = import_notes(setup, placed, unmatched)
    if not (kept := {writer: each.generations for writer, each in placed.items() if each.generations}):
        raise InputError(" ".join([f"Nothing was imported into {setup.name}.", *notes]))
    changes = {writer: _changes(setup, writer, generations) for writer, generations in kept.items()}
    if (changed := {w.name: n["replaced"] for w, n in changes.items() if n["replaced"]}) and not may_replace:
        numbered = min((row.iteration for row in rows if row.iteration is not None), default=0) > 0
        raise InputError(
            f"The board has other texts for drafts of {listed(f'{n} ({c})' for n, c in changed.items())}. "
            "Nothing was imported. "
            + ("If the iterations count from 0, import all their files in one command. " if numbered else "")
            + "Give a new checkpoint its own --model or --revision, or add --replace to have the new texts "
            "judged in their place."
        )
    setup.data.pin()
    setup.store.imports.checkpoints.add([_stored(setup, writer, each) for writer, each in kept.items()])
    total = sum(changes.values(), Counter())
    return ImportedGenerations(
        suite=setup.name,
        models=[writer.name for writer in kept],
        generations=total.total(),
        new=total["new"],
        replaced=total["replaced"],
        failed=sum(len(each.failed) for each in placed.values()),
        unmatched=len(unmatched),
        unmatched_rows=[f"{row.place} ({prompt_of(row)})" for row in unmatched],
        notes=notes,
    )


def _by_writer(
    setup: SuiteSetup, rows: Sequence[OutputRow], model: str | None, revision: str | None
) -> list[tuple[Writer, list[OutputRow]]]:
    for flag, given, column in (("--model", model, "model"), ("--revision", revision, "revision")):
        if given and len(named := dict.fromkeys(filter(None, (getattr(r, column) for r in rows)))) > 1:
            raise InputError(f"{flag} would treat {listed(named)} as one. Leave it out, or split the rows.")
    # A failed request of a batch names no model.
    in_file: dict[Path, set[str]] = defaultdict(set)
    for row in rows:
        in_file[row.file] |= {row.model} - {""}
    names = {path: next(iter(own)) if len(own) == 1 else "" for path, own in in_file.items()}
    writers: dict[tuple[str, str], Writer] = {}
    groups: dict[str, tuple[Writer, list[OutputRow]]] = {}
    namesakes: dict[tuple[str, str], Path] = {}
    for row in rows:
        label = revision or row.revision
        name = model or row.model or (names[row.file] if row.error else "")
        who = name or ("" if row.revision else row.file.name.removesuffix(".gz").rsplit(".", 1)[0]), label
        if not (name or row.revision) and (first := namesakes.setdefault(who, row.file)) != row.file:
            raise InputError(
                f"{first} and {row.file} would both be named {who[0]}. Import each with its own --model or "
                "--revision, or give --model if they are one model's."
            )
        writer = writers[who] = writers.get(who) or _writer_for(setup, *who)
        groups.setdefault(writer.key, (writer, []))[1].append(row)
    return list(groups.values())


def _writer_for(setup: SuiteSetup, model: str, revision: str) -> Writer:
    """Find the row that has this name, or this model's entry at this revision, or else make a new one."""
    if not revision and "@" in model.strip("@"):
        model, _, revision = model.rpartition("@")
    name, roster = "@".join(filter(None, (model, revision))), setup.roster
    if fault := name_fault(name):
        raise InputError(f"A model's name cannot hold {fault}, as {name!r} does. Rename it, or use --model.")
    entries = [w.config for w in roster.writers if isinstance(w, ModelWriter) and not w.is_imported]
    own = [e for e in entries if e.name == model] or [e for e in entries if e.id == model]
    same = [entry for entry in own if entry.revision == (revision or None)]
    parents = {revised(entry, revision).name: revised(entry, revision) for entry in own if revision}
    if named := next((writer for writer in roster.writers if writer.name == name), None):
        if not isinstance(named, ModelWriter):
            raise InputError(
                f"{name} is a {named.config.provider} in the config. Give these another --model."
            )
        return named
    if len(fitting := same or list(parents.values())) == 1:
        writer = roster.writer(fitting[0])
    else:
        entry = ModelConfig(id=model or UNNAMED, provider=IMPORT, name=name, revision=revision or None)
        writer = roster.writer(entry)
    return next((shown for shown in roster.writers if shown.key == writer.key), writer)


def _changes(
    setup: SuiteSetup, writer: Writer, generations: dict[tuple[str, int], Generation]
) -> Counter[str]:
    """Count the generations that are new, that replace another text, and that are there already."""
    pieces = (p for i in setup.iterations for p, _ in DraftPartition(setup, writer, i).pieces)
    written = {(piece.prompt.id, piece.iteration): piece.text for piece in pieces}
    counts: Counter[str] = Counter()
    for (prompt_id, iteration), generation in generations.items():
        prompt = setup.prompts[prompt_id]
        if isinstance(writer, GeneratedWriter) and (held := writer.generation(prompt, iteration)):
            counts[
                "same" if (held.text, held.status) == (generation.text, generation.status) else "replaced"
            ] += 1
        elif (text := written.get((prompt_id, iteration))) is not None:
            counts[
                "same"
                if text == piece_from(setup.suite, prompt, iteration, generation.text).text
                else "replaced"
            ] += 1
        else:
            counts["new"] += 1
    return counts


def _stored(setup: SuiteSetup, writer: Writer, generations: dict[tuple[str, int], Generation]) -> Checkpoint:
    held = writer.generations if isinstance(writer, GeneratedWriter) else {}
    new = {place_of(setup.suite, setup.prompts[id_], i): each for (id_, i), each in generations.items()}
    checkpoint = Checkpoint(setup.name, writer.key, writer.config)
    return setup.store.imports.checkpoints.with_generations(checkpoint, held | new)
