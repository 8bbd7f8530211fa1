"""Take a model's reasoning and its template's marks off a reply, where the server has left them in.

Only the two ends of a reply are touched, so a story that uses such a tag in its middle keeps it.
"""

import re
from dataclasses import dataclass

_TAG = r"(?:think|thinking|reasoning|thought|seed:think|mm:think|ifm\|think(?:_fast|_faster)?|think:\w{1,20})"
_HARMONY_FINAL = r"(?:<\|start\|>assistant)?<\|channel\|>final(?: ?<\|constrain\|>\w{1,20})?<\|message\|>"
# What opens a thought, and what closes it.
_FORMS = [
    (re.compile(opens), re.compile(closes))
    for opens, closes in (
        (rf"(?i)<{_TAG}>", rf"(?i)</{_TAG}>"),  # DeepSeek, Qwen, GLM, Seed, MiniMax and most others
        (r"\[THINK\]", r"\[/THINK\]"),  # Mistral
        (r"◁think▷", r"◁/think▷"),  # Kimi
        (r"<\|open\|>think<\|sep\|>", r"<\|close\|>think<\|sep\|>"),  # Kimi K3
        (r"<\|channel>thought", r"<channel\|>"),  # Gemma
        (r"(?:<\|start\|>assistant)?<\|channel\|>(?:analysis|commentary)", _HARMONY_FINAL),  # gpt-oss
        (r"(?s)^analysis(?=[A-Z]|.*assistantfinal)", "assistantfinal"),  # without its marks
        (r"<\|START_THINKING\|>", r"<\|END_THINKING\|>"),  # Cohere
        (r"<\|begin_of_thought\|>", r"<\|end_of_thought\|>"),  # OpenThinker
        (r"<\|plamo:begin_think:plamo\|>", r"<\|plamo:end_think:plamo\|>"),  # PLaMo
        (r"Here(?: is|'s) my thought process:", r"Here(?: is|'s) my response:"),  # Granite
    )
]
_ANSWER_OPENS = re.compile(
    rf"{_HARMONY_FINAL}|<\|START_(?:RESPONSE|TEXT)\|>|<\|begin_of_solution\|>|<\|open\|>response<\|sep\|>"
)
_WRAPPED = re.compile(r"<(answer|response)>(.*?)(?:</\1>)?", re.S)  # Hunyuan and ERNIE, after a thought
_END_MARK = re.compile(
    r"(?:<\|(?:im_end|eot_id|eot|end|return|endoftext|end_of_text|end_of_solution|END_RESPONSE|END_TEXT)\|>"
    r"|<\|close\|>\w{1,20}<\|sep\|>|<｜end▁of▁sentence｜>|<end_of_turn>|<turn\|>|<eos>|<seed:eos>|</s>)\s*$"
)
# A thought that the chat template opened ends after a sentence or on a line of its own, or between a word and
# the start of the answer. Anywhere else, and in the tags that are common words, a story is mentioning it.
_AFTER_SENTENCE = re.compile(r"(?:^|\n|[.!?…。] ?)\Z")
_SENTENCE_GOES_ON = re.compile(r" [a-z]|[`’”),.;:!?]|[\"'*_]+(?:\s|$)")
_ANSWER_STARTS = re.compile(r"\s*\n|[A-Z]")
_COMMON_WORD = re.compile(r"(?i)</(?:thinking|reasoning|thought)>|my response")
_PLANNING = re.compile(
    r"Thinking Process:|(?:(?:Okay|Alright|Hmm|First|So),? [^\n]{0,120}?)?"
    r"(?:[Tt]he user (?:wants|asks|asked|is asking|has asked)|We need to (?:write|craft|produce))"
    r"[^\n]{0,80}?\b(?:story|piece|scene|poem|chapter|script|\d+[- ]words?)\b"
)


@dataclass(frozen=True)
class Stripped:
    text: str
    is_unfinished: bool = False  # a thought was opened and never closed
    lacked_opening: bool = False  # the chat template had opened the thought itself


def without_reasoning(text: str, may_lack_opening: bool = True) -> Stripped:
    """Strip the thoughts that lead a reply, and the marks that end it."""
    text, has_thought, lacked_opening = text.strip(), False, False
    while form := next((form for form in _FORMS if form[0].match(text)), None):
        if not (closed := form[1].search(text)):
            return Stripped("", is_unfinished=True)
        text, has_thought = text[closed.end() :].lstrip(), True
    if may_lack_opening and not has_thought and (end := _end_of_unopened_thought(text)):
        text, has_thought, lacked_opening = text[end:].lstrip(), True, True
    if opened := _ANSWER_OPENS.match(text):
        text = text[opened.end() :]
    while mark := _END_MARK.search(text, max(len(text) - 80, 0)):
        text = text[: mark.start()].rstrip()
    if has_thought and (wrapped := _WRAPPED.fullmatch(text)):
        text = wrapped[2]
    return Stripped(text.strip(), lacked_opening=lacked_opening)


def has_leaked(text: str) -> bool:
    """Say whether a text that was stored as an answer still holds reasoning or a template's mark."""
    return without_reasoning(text, may_lack_opening=False).text != text.strip()


def reads_like_a_plan(text: str) -> bool:
    """Say whether a text begins as reasoning models begin to think."""
    return bool(_PLANNING.match(text))


def _end_of_unopened_thought(text: str) -> int:
    for opens, closes in _FORMS:
        closed = closes.search(text)
        if closed is None or _COMMON_WORD.search(closed[0]) or opens.search(text, 0, closed.start()):
            continue
        before, end = text[: closed.start()], closed.end()
        if _AFTER_SENTENCE.search(before[-2:]) and not _SENTENCE_GOES_ON.match(text, end):
            return end
        if before[-1:].isalnum() and _ANSWER_STARTS.match(text, end):
            return end
    return 0
