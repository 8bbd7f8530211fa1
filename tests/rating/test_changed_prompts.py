"""What it costs in pairs to change which prompts a board has."""

import json

import pytest

MODELS = ("w-30", "w-50", "w-70")


@pytest.mark.slow
def test_a_lower_limit_buys_pairs_only_up_to_the_quota_and_going_back_is_free(space, provider):
    space.configure(MODELS, limit=8, pairwise_calls=6).run()
    provider.forget()
    space.configure(MODELS, limit=3, pairwise_calls=6).run()
    assert 0 < provider.count() == provider.count("pair") < 12
    assert {name: row["pairs_judged"] for name, row in space.board().items()} == {
        "w-30": 0,
        "w-50": 6,
        "w-70": 6,
    }
    for limit in (8, 3):
        assert space.configure(MODELS, limit=limit, pairwise_calls=6).run()["calls"] == 0


def test_reordering_prompts_without_ids_buys_only_pairs(space, provider):
    prompts, path = [f"Write about the number {n}." for n in range(8)], space.root / "prompts.json"
    path.write_text(json.dumps(prompts))
    space.configure(MODELS, prompts=path.name, limit=8, pairwise_calls=6).run()
    provider.forget()
    path.write_text(json.dumps(prompts[::-1]))
    space.run()
    assert provider.count() == provider.count("pair") <= 12
