import json

import pytest

from writebench_dagster.judging.remarks import remarks


@pytest.mark.parametrize(
    "reply",
    [
        "[Analysis]\nToo slow: 3 pages of weather.\n\nIt drags.\n\n"
        "[Scores]\nPacing: 4\n**Flow:** 7/20\nHumour: N/A",
        json.dumps(
            {"chain_of_thought_reasoning": "Too slow: 3 pages of weather. It drags.", "pace": "A0493+"}
        ),
        '```json\n{"a": {"quote": "rain", "reason": "Too slow: 3 pages of weather."}, '
        '"b": {"reason": "It drags."}}',
    ],
)
def test_the_words_are_kept_and_the_scores_are_not(reply):
    assert remarks(reply) == "Too slow: 3 pages of weather. It drags."


def test_a_long_reply_gives_its_last_whole_sentences():
    words = remarks("The opening is fine. " * 100 + "Overall it fails.\n[Scores]\nPacing: 4")
    assert words.startswith("… The opening") and words.endswith("Overall it fails.") and len(words) <= 602
