"""A voice: the folder of guides, past pieces and tasks that a user owns."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from writebench_dagster.errors import InputError
from writebench_dagster.readers import limits
from writebench_dagster.readers.documents import DOCUMENT_SUFFIXES, UNREAD_SUFFIXES, is_note, read_document
from writebench_dagster.suites.voice import rubric
from writebench_dagster.suites.voice.rubric import JUDGED, LENGTH, Metric
from writebench_dagster.suites.voice.tasks import Task, parse_task, tidy
from writebench_dagster.suites.voice.templates import is_earlier_data
from writebench_dagster.text.overlap import is_copied

GUIDES = {"voice": "how you sound", "storytelling": "how you build a piece"}
_FOLDERS = ("examples", "tasks", "research", "references", "metrics")
SCORED, FORM = "scored", "form"


@dataclass(frozen=True)
class Document:
    source: str  # the path, for messages
    text: str


@dataclass(frozen=True)
class VoiceFolder:
    voice_guide: str
    storytelling_guide: str
    examples: Mapping[str, str]  # by name; none is a task's reference piece
    references: Mapping[str, str]  # by task id
    tasks: tuple[Task, ...]
    metrics: tuple[Metric, ...]
    weights: Mapping[str, float]
    scored: Mapping[str, str]  # drafts with the author's ratings, by name


def read_documents(folder: Path) -> dict[str, Document]:
    """The documents at any depth, by their path without its suffix. Notes and hidden files are left out."""
    documents: dict[str, Document] = {}
    for path in sorted(folder.rglob("*")):
        relative = path.relative_to(folder)
        if not path.is_file() or is_note(relative.parts):
            continue
        suffix = path.suffix.lower()
        # The author's row reads the references as any folder of drafts is read, without PDFs.
        if suffix in UNREAD_SUFFIXES or (suffix == ".pdf" and path.parent.name.lower() == "references"):
            raise InputError(f"{path} cannot be read. Save it as Markdown, text, HTML or .docx, or move it.")
        if suffix in (*DOCUMENT_SUFFIXES, ".pdf"):
            _add(documents, relative.with_suffix("").as_posix(), path)
        if len(documents) > limits.MAX_FOLDER_FILES:
            raise InputError(f"{folder} holds more than {limits.MAX_FOLDER_FILES:,} files. Split it.")
    return documents


def read_voice(folder: Path, defaults: Mapping[str, str]) -> VoiceFolder:
    """`defaults` holds the metrics and weights that stand where the folder has none of its own."""
    if not folder.is_dir():
        raise InputError(f"The voice folder {folder} does not exist. Make it with `writebench init --voice`.")
    documents: dict[str, Document] = {}
    folders, singles = [*_FOLDERS], [*GUIDES, "weights"]
    if not is_earlier_data(defaults):  # to which these two names mean nothing: they may be a person's notes
        folders, singles = [*folders, SCORED], [*singles, FORM]
    try:
        for path in sorted(folder.iterdir()):
            if path.is_dir() and path.name.lower() in folders:
                found = read_documents(path)
                documents |= {f"{path.name.lower()}/{name}": item for name, item in found.items()}
            elif path.stem.lower() in singles and path.suffix.lower() in DOCUMENT_SUFFIXES:
                _add(documents, path.stem.lower(), path)
    except OSError as error:
        raise InputError(f"The voice folder {folder} cannot be read: {error.strerror}.") from None
    return _voice(documents, _as_documents(defaults), str(folder))


def example_voice(files: Mapping[str, str]) -> VoiceFolder:
    documents = _as_documents(files)
    return _voice(_under(documents, "example"), documents, "the example voice")


def _voice(documents: Mapping[str, Document], defaults: Mapping[str, Document], folder: str) -> VoiceFolder:
    for name, subject in GUIDES.items():
        if name not in documents or not documents[name].text:
            raise InputError(
                f"{folder}/{name}.md is missing or not filled in. Describe {subject} there, or have "
                "it drafted from your past pieces with `writebench init --voice --from FOLDER`."
            )
    tasks = _tasks(documents)
    references = {name: item for name, item in _under(documents, "references").items() if item.text}
    briefing = [documents[name] for name in GUIDES]
    for task in tasks:
        if reference := references.get(task.id):
            _check_unseen(reference, [*briefing, Document(f"the task {task.id}", task.markdown())])
    # Left out for every task, so that all requests start alike.
    examples = {
        name: item.text
        for name, item in _under(documents, "examples").items()
        if item.text and not any(same_piece(item.text, other.text) for other in references.values())
    }
    if not examples:
        raise InputError(
            f"{folder}/examples has no past piece, besides any copy of a reference. "
            "Add at least one, as Markdown, text, HTML or .docx."
        )
    form = rubric.parse_form(documents[FORM].text, documents[FORM].source) if FORM in documents else "prose"
    judged = rubric.metrics_for(form, usual := _metrics(defaults))
    metrics = usual | _metrics(documents)
    weights = documents.get("weights", defaults["weights"])
    return VoiceFolder(
        documents["voice"].text,
        documents["storytelling"].text,
        examples,
        {name: item.text for name, item in references.items()},
        tasks,
        tuple(metrics[name] for name in judged),
        rubric.parse_weights(weights.text, weights.source, [*judged, LENGTH]),
        {name: item.text for name, item in _under(documents, SCORED).items() if item.text},
    )


def _tasks(documents: Mapping[str, Document]) -> tuple[Task, ...]:
    files, research = _under(documents, "tasks"), _under(documents, "research")
    for name, item in files.items():
        if "/" in name:
            raise InputError(f"{item.source} is in a folder of its own. A task is one file, in tasks/.")
    for name in research.keys() - files.keys():
        raise InputError(f"{research[name].source} belongs to no task. Name it as its task's file is named.")
    tasks = [parse_task(name, item.text, item.source) for name, item in files.items()]
    return tuple(
        task.with_research(research[task.id].text) if task.id in research else task for task in tasks
    )


def _metrics(documents: Mapping[str, Document]) -> dict[str, Metric]:
    metrics = {}
    for stem, item in _under(documents, "metrics").items():
        if (name := rubric.metric_named(stem, JUDGED)) is None or name in metrics:
            names = ", ".join(known.lower().replace(" ", "-") + ".md" for known in JUDGED)
            raise InputError(f"{item.source} is no metric, or repeats one. The files are: {names}.")
        metrics[name] = rubric.parse_metric(name, item.text, item.source)
    return metrics


def _check_unseen(reference: Document, shown: list[Document]) -> None:
    for item in shown:
        if is_copied(reference.text, item.text):
            raise InputError(
                f"Writers would see the reference piece {reference.source}: most of it is in {item.source}. "
                "Take it out of there, or put the facts in other words."
            )


def same_piece(one: str, other: str) -> bool:
    return is_copied(one, other) or is_copied(other, one)


def _add(documents: dict[str, Document], name: str, path: Path) -> None:
    if name in documents:
        raise InputError(f"{path} and {documents[name].source} have the same name. Rename or remove one.")
    documents[name] = Document(str(path), tidy(read_document(path)))


def _as_documents(files: Mapping[str, str]) -> dict[str, Document]:
    return {
        path.removesuffix(".md"): Document(path, tidy(text))
        for path, text in files.items()
        if not is_note(PurePosixPath(path).parts)
    }


def _under(documents: Mapping[str, Document], folder: str) -> dict[str, Document]:
    prefix = f"{folder}/"
    return {name.removeprefix(prefix): item for name, item in documents.items() if name.startswith(prefix)}
