"""The demo, in the checkout and as it is installed."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.needs import program
from tests.support.workspace import REPOSITORY, Space, free_port

pytestmark = pytest.mark.slow
SAMPLES = {"sample-careful", "sample-plain", "sample-florid"}


def test_a_tiny_model_writes_beside_the_samples(space, smollm_weights):
    space.env["RAYON_NUM_THREADS"] = "1"  # on busy cores, more threads only spin
    shown = space.cli("demo").stdout
    demo = Space(space.root / "writebench-demo")
    assert set(demo.board()) == {*SAMPLES, "SmolLM2-135M"}
    assert all(row["elo"] is not None and row["cost_usd"] == 0 for row in demo.board().values())
    assert "model-written" in shown and "writebench init" in shown
    assert Path(shown.splitlines()[-1].removeprefix("The report: ")).is_file()
    assert demo.run()["calls"] == 0


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_installed_elsewhere_and_without_the_hub_it_ranks_the_samples(tmp_path, source):
    def pip(*arguments):
        subprocess.run([sys.executable, "-m", "pip", "-q", *map(str, arguments), "--no-deps"], check=True)

    if source == "wheel":
        pip("wheel", REPOSITORY, "--wheel-dir", tmp_path)
        (package,) = tmp_path.glob("*.whl")
    else:
        program("git")
        package = f"git+{REPOSITORY.as_uri()}"
    pip("install", package, "--target", installed := tmp_path / "installed")
    closed = f"http://127.0.0.1:{free_port()}"
    env = os.environ | {"PYTHONPATH": str(installed), "HF_ENDPOINT": closed, "HF_HOME": str(tmp_path / "hub")}
    done = subprocess.run(
        [installed / "bin" / "writebench", "demo"], cwd=tmp_path, env=env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert "Ranking the sample drafts alone" in done.stderr
    assert all(name in done.stdout for name in SAMPLES) and "SmolLM2" not in done.stdout
    where = [sys.executable, "-c", "from writebench_dagster.readers.bundled import DATA; print(DATA)"]
    assert subprocess.check_output(where, cwd=tmp_path, env=env, text=True).startswith(str(installed))
