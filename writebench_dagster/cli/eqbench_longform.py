"""writebench eqbench-longform"""

from pathlib import Path
from typing import Annotated

import typer

from writebench_dagster.cli import drop_in
from writebench_dagster.config.load import variables_in
from writebench_dagster.eqbench.drop_in.data_files import DATA, chapters_asked, longform_options
from writebench_dagster.eqbench.drop_in.invocation import Invocation
from writebench_dagster.eqbench.longform_runs import LONGFORM, LongformRuns
from writebench_dagster.suites.longform.suite import FINAL


def eqbench_longform(
    test_model: drop_in.TestModel,
    judge_model: Annotated[
        str, typer.Option("--judge-model", help="The judge's id, or several with commas between them.")
    ],
    runs_file: Annotated[
        Path | None,
        typer.Option(help=f"Extended if it exists. Default: {LONGFORM.file_name} here, or else in results/."),
    ] = None,
    data_dir: Annotated[Path, typer.Option(help="The original's prompts and rubrics.")] = DATA,
    run_id: drop_in.RunId = None,
    threads: drop_in.Threads = 4,
    iterations: drop_in.Iterations = 1,
    verbosity: drop_in.Verbosity = None,
    redo_judging: drop_in.RedoJudging = False,
    save_interval: drop_in.SaveInterval = 1,
    skip_generation: Annotated[
        bool, typer.Option("--skip-generation", help="Judge only the stored stories.")
    ] = False,
    skip_chapter_judging: Annotated[
        bool, typer.Option("--skip-chapter-judging", help="Leave chapters for later.")
    ] = False,
    skip_final_judging: Annotated[
        bool, typer.Option("--skip-final-judging", help="Leave whole stories for later.")
    ] = False,
) -> None:
    """Run EQ-Bench Longform with its own flags, variables and files. It needs no writebench.toml."""
    listener, here = drop_in.listener_for(verbosity), Path(LONGFORM.file_name)
    chapters = chapters_asked(variables_in(Path()))
    runs_format = LongformRuns(chapters)
    skipped = [*runs_format.chapters.values()] if skip_chapter_judging else []
    skipped += [FINAL] if skip_final_judging else []
    asked = Invocation(
        root=Path.cwd(),
        runs_format=runs_format,
        model=drop_in.model_ids("--test-model", [test_model])[0],
        judges=drop_in.model_ids("--judge-model", judge_model.split(",")),
        runs_file=runs_file or (here if here.exists() else "results" / here),
        run_id=run_id,
        threads=threads,
        iterations=iterations,
        redo_judging=redo_judging,
        options=longform_options(data_dir, listener.warn) | {"chapters": chapters},
        skip_generation=skip_generation,
        skipped_parts=frozenset(skipped),
    )
    drop_in.carry_out(asked, listener)
