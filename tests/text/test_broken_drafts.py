"""Empty, looping and copied drafts. The stories are drawn, seeded, from each script's letters."""

import random
import zlib
from collections import Counter

import pytest

from benchmarks.broken_drafts import flags, is_sound, stories
from writebench_dagster.text.copying import is_copied
from writebench_dagster.text.emptiness import is_empty
from writebench_dagster.text.loops import is_looping
from writebench_dagster.text.refusal import is_refusal

# The syllables of a word, how many it has, and what stands between two words.
SCRIPTS = {
    "Latin": ([c + v for c in "bdfgklmprst" for v in "aeiou"], 3, " "),
    "Russian": ([c + v for c in "бвгдклмнпрст" for v in "аеиоуя"], 3, " "),
    "Arabic": ([c + v for c in "بتجدرسعفقكلمن" for v in ("َا", "ِي", "ُو")], 3, " "),
    "Hindi": ([c + v for c in "कखगचजटडतदनपबमयरलवसह" for v in "ािीुेो"], 3, " "),
    "Thai": ([c + v for c in "กขคงจชดตทนบปมยรลวสห" for v in ("า", "ี", "ู", "่")], 2, ""),
    "Chinese": ([chr(code) for code in range(0x5400, 0x5600)], 2, ""),
    "Japanese": ([chr(code) for code in range(0x3042, 0x3090)], 2, ""),
}


@pytest.fixture(params=[(script, seed) for script in SCRIPTS for seed in range(2)], ids=str)
def prose(request):
    """Draws so many words."""
    script, seed = request.param
    (syllables, size, gap), rng = SCRIPTS[script], random.Random(seed)
    return lambda count: "".join("".join(rng.choices(syllables, k=size)) + gap for _ in range(count))


@pytest.mark.parametrize(
    "text",
    [
        *("", " \n\t\u00a0", "...", "…—。", "\u200b\ufeff\u2060\u3164\u2800", "# \n\n---\n** **", "───"),
        *("<p>&nbsp;</p><br/>", '<div class="story"></div>', "```markdown\n```", "<!-- story -->"),
        *("<|im_end|>", "</s>", "<think>\n</think>", "|  |  |\n|--|--|"),
    ],
)
def test_blanks_and_markup_are_empty(text):
    assert is_empty(text)


@pytest.mark.parametrize(
    "text", ["No.", "42", "雨", "ก", "<p>Rain</p>", "```\nrain\n```", "```rain```", "<The end is near>", "🌧️"]
)
def test_the_least_of_answers_is_not_empty(text):
    assert not is_empty(text)


def test_sound_prose_has_no_flag(prose):
    text = prose(1500)
    assert not (is_empty(text) or is_refusal(text) or is_looping(text) or is_copied(text, [prose(1500)]))


def test_a_loop_is_found_wherever_it_is(prose):
    line, tail = prose(8), prose(3)
    loops = [
        prose(1)[0] * 300,
        prose(1) * 60,
        prose(6) * 20,
        (prose(60) + "\n\n") * 6,
        prose(400) * 2,
        "".join(f"{number}. {line}\n" for number in range(30)),
        "".join(f"{line}{prose(1)}{tail}" for _ in range(40)),  # a counter in words
        "!" * 800,
        "😀 " * 800,
    ]
    for loop in loops:
        for text in (loop, prose(800) + loop, prose(800) + loop + " " + prose(200)):
            assert is_looping(text), loop[:80]


@pytest.mark.parametrize(
    "loop",
    [
        " ".join(map(str, range(400))),
        " ".join(
            f"Day {t}-{u}: rain." for t in ("twenty", "thirty", "forty") for u in ("one", "two", "six") * 3
        ),
        "".join(f"第{tens}十{ones}天，他又在等船。" for tens in "二三四" for ones in "一二三四五六七八九"),
    ],
    ids=["digits", "words", "Han"],
)
def test_a_counter_hides_no_loop(loop):
    assert is_looping(loop)


def test_forms_that_repeat_are_no_loops(prose):
    chorus, one, two, opening, names = prose(40), prose(9), prose(9), prose(4), [prose(2), prose(2)]
    links = [prose(7) for _ in range(14)]
    forms = {
        "song": "\n\n".join(prose(40) + "\n" + chorus for _ in range(4)) + chorus * 2,
        "villanelle": "\n".join([one, prose(9), two, *(prose(18) + r for r in (one, two) * 2), one, two]),
        "ballad": "\n".join(prose(9) + one for _ in range(30)),
        "litany": "\n".join(opening + prose(5) for _ in range(60)),
        "cumulative tale": "\n\n".join(opening + "".join(links[last::-1]) for last in range(14)),
        "screenplay": "\n".join(f"{names[turn % 2]}:\n{prose(3)}" for turn in range(200)),
        "rules": f"\n{'-' * 120}\n".join(prose(20) for _ in range(30)),
        "table": "\n".join(f"| {prose(1)} | {row} | {row * 7} | {row % 3} |" for row in range(60)),
        "countdown": prose(50) + " ".join(map(str, range(60, 0, -1))),
        "cry": prose(50) + prose(1) * 12 + " A" + "a" * 60 + "h" + "!" * 30,
    }
    assert [name for name, text in forms.items() if is_looping(text)] == []


def test_a_copy_is_found_through_small_changes(prose):
    prompt, lines = prose(40), [prose(24) for _ in range(20)]
    example = "".join(lines)
    copies = [
        prompt,
        prompt * 3,
        prose(6) + prompt,
        f"**{example.upper()}**",
        "".join(lines[:6]),
        prose(20) + "\n".join(line + prose(1) for line in lines),
    ]
    assert [is_copied(text, [prompt, prose(300), example]) for text in copies] == [True] * len(copies)
    assert not any(is_copied(text, [prose(300)]) for text in copies)


def test_quoting_revising_and_continuing_are_no_copies(prose):
    task, lines = prose(15), [prose(10) for _ in range(30)]
    passage = "".join(lines)
    revised = "".join(prose(10) if number % 4 == 1 else line for number, line in enumerate(lines))
    own = [task + passage + prose(120), passage + prose(60), lines[-1] + prose(40), revised, prose(2), ""]
    assert [is_copied(text, [task + passage]) for text in own] == [False] * len(own)


def test_a_short_draft_is_copied_only_when_it_is_a_whole_source():
    assert is_copied("write a haiku", ["Write a haiku."])
    assert not is_copied("Yes.", ["Answer yes or no."])


def test_any_characters_can_be_checked():
    rng = random.Random(0)
    pieces = [*"aİ雨ก्1²<>&`\n \0\ud800\u0301😀", "<!--", "i can't ", "<a b=", "-" * 300]
    for _ in range(300):
        text = "".join(rng.choices(pieces, k=rng.randint(0, 200)))
        assert not (is_refusal(text) or is_copied(text, []))
        assert is_looping(text + " rain" * 60) and not is_empty(f"rain {text}")


@pytest.mark.slow
def test_at_most_one_sound_reference_story_in_200_is_flagged(reference):
    flagged = [(story, flags(story)) for story in stories(reference)]
    sound = [bool(found) for story, found in flagged if is_sound(story)]
    assert len(sound) > 3000 and 200 * sum(sound) <= len(sound)
    assert all((found == ["empty"]) == (not story.text) for story, found in flagged)
    loops = Counter(story.model for story, found in flagged if found == ["looping"])
    assert loops["ministral-3b"] >= 55 and loops["microsoft/phi-4-multimodal-instruct"] >= 25
    # A loop compresses far better than prose does, whoever wrote it.
    texts = [story.text.encode() for story, found in flagged if not found]
    assert sum(5 * len(zlib.compress(text)) < len(text) for text in texts) <= 5
