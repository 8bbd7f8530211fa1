from benchmarks.real_verdicts import RealVerdicts


def test_boards_from_disjoint_halves_of_real_prompts_agree_as_their_intervals_promise(reference):
    agreed = RealVerdicts(reference / "verdicts.csv.gz").agreement(range(500, 530))
    assert all(0.92 <= share <= 0.985 for share in agreed.values()), agreed
