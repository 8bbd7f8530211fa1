"""writebench eqbench"""

from pathlib import Path
from typing import Annotated

import typer

from writebench_dagster.cli import drop_in
from writebench_dagster.eqbench.creative_runs import CREATIVE
from writebench_dagster.eqbench.drop_in.data_files import creative_options
from writebench_dagster.eqbench.drop_in.invocation import Invocation
from writebench_dagster.eqbench.elo_file import ELO_FILE

DataFile = Annotated[
    Path | None, typer.Option(help="Default: the usual file in data/, or else WriteBench's own.")
]


def eqbench(
    test_model: drop_in.TestModel,
    judge_model: Annotated[
        str, typer.Option("--judge-model", help="The judge's id, as JUDGE_API_URL knows it.")
    ],
    runs_file: Annotated[Path, typer.Option(help="Extended if it exists.")] = Path(CREATIVE.file_name),
    run_id: drop_in.RunId = None,
    threads: drop_in.Threads = 4,
    iterations: drop_in.Iterations = 1,
    verbosity: drop_in.Verbosity = None,
    redo_judging: drop_in.RedoJudging = False,
    creative_prompts_file: DataFile = None,
    criteria_file: DataFile = None,
    negative_criteria_file: DataFile = None,
    judge_prompt_file: DataFile = None,
    save_interval: drop_in.SaveInterval = 2,
    no_elo: Annotated[
        bool, typer.Option("--no-elo", help=f"Judge no pairs, and leave {ELO_FILE} alone.")
    ] = False,
) -> None:
    """Run EQ-Bench Creative Writing v3 with its own flags, variables and files, and no writebench.toml."""
    listener = drop_in.listener_for(verbosity)
    files = {
        "prompts": creative_prompts_file,
        "criteria_file": criteria_file,
        "negative_criteria_file": negative_criteria_file,
        "judge_prompt_file": judge_prompt_file,
    }
    asked = Invocation(
        root=Path.cwd(),
        runs_format=CREATIVE,
        model=drop_in.model_ids("--test-model", [test_model])[0],
        judges=drop_in.model_ids("--judge-model", [judge_model]),
        runs_file=runs_file,
        run_id=run_id,
        threads=threads,
        iterations=iterations,
        redo_judging=redo_judging,
        options=creative_options(files, not no_elo, listener.warn),
        elo_file=None if no_elo else Path(ELO_FILE),
    )
    drop_in.carry_out(asked, listener)
