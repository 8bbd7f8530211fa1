"""Moving between versions of the creative data, and through EQ-Bench's files."""

import pytest

from tests.eqbench.histories import RUNS, runs, save
from tests.support.provider import simulated
from tests.support.workspace import Space


def test_the_originals_files_are_scored_by_its_formula(space):
    stored = runs("w-50")
    for task in stored["old__w-50"]["creative_tasks"]["1"].values():
        for result in task["results_by_modifier"].values():
            result["judge_scores"]["Meandering"] = 0
            result["raw_judge_text"] = result["raw_judge_text"].replace("Meandering: 10", "Meandering: 0")
    save(space, RUNS, stored)
    space.cli("import", RUNS)
    assert space.board()["w-50"]["score"] == pytest.approx((21 * 10 + 20) / 22 * 5)


def test_an_export_comes_back_with_its_scores_and_its_ties(space, provider, tmp_path):
    def respond(call):
        return simulated(call).replace('"A0488+"', '"tie"').replace('"A0493+"', '"tie"')

    def results(of):
        scores = {model: row["score"] for model, row in of.board().items()}
        return scores, sorted(of.table("matchups").first_share)

    provider.respond = respond
    space.configure(["w-45", "w-55"]).run()
    assert space.table("matchups").margins.str.contains(": 0").any()
    space.cli("export", "--out", "out")
    other = Space(tmp_path / "other")
    other.cli("import", space.root / "out")
    assert results(other) == results(space)


@pytest.mark.slow
def test_a_board_that_moves_to_the_new_data_gets_its_pairs_again(space, provider):
    size = {"limit": 32, "pairwise_calls": 12}
    space.configure(suites={"creative": size | {"data_version": 1}}).run()
    provider.forget()
    space.configure(suites={"creative": size}).run()
    assert sum(row["pairs_judged"] for row in space.board().values()) == provider.count("pair") >= 12
    assert list(space.board()) == ["w-70", "w-30"]
    assert space.run()["calls"] == 0
