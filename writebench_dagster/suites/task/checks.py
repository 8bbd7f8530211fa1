"""What a task asks of every draft that code can check: its length, phrases, a pattern and its language."""

import re
from collections.abc import Collection, Mapping
from typing import Any, Self

from pydantic import Field, PrivateAttr, field_validator, model_validator

from writebench_dagster.config.schema import ConfigTable
from writebench_dagster.config.validation import nearest
from writebench_dagster.judging.template import fill
from writebench_dagster.suites.placeholders import bind, column_fields, named_columns
from writebench_dagster.text.counting import counted_words, word_count
from writebench_dagster.text.forms import caseless
from writebench_dagster.text.language import is_in
from writebench_dagster.text.language_names import NAMES, language_code
from writebench_dagster.text.patterns import compiled, is_found
from writebench_dagster.text.phrases import holds


class Checks(ConfigTable):
    max_words: int | None = Field(default=None, ge=1)
    min_words: int | None = Field(default=None, ge=0)
    required: list[str] = Field(default_factory=list)
    banned: list[str] = Field(default_factory=list)
    pattern: str | None = None
    language: str | None = None  # the language's code, once it is validated
    # A failure is named by the phrase as the user wrote it, so that a board can count it over prompts.
    _unfilled: dict[str, str] = PrivateAttr(default_factory=dict)

    def __bool__(self) -> bool:
        return any(value for _, value in self)

    def failures(self, text: str) -> list[str]:
        """Name the checks that `text` fails."""
        words, failed = word_count(text), []
        if self.max_words and words > self.max_words:
            failed.append(f"over {_in_words(self.max_words)}")
        if self.min_words and words < self.min_words:
            failed.append(f"under {_in_words(self.min_words)}")
        failed += [f"lacks {self._name(phrase)}" for phrase in self.required if not holds(text, phrase)]
        failed += [f"says {self._name(phrase)}" for phrase in self.banned if holds(text, phrase)]
        if self.pattern and not is_found(self.pattern, text):
            failed.append("does not match the pattern")
        if self.language and not is_in(text, self.language):
            failed.append(f"not in {NAMES[self.language]}")
        return list(dict.fromkeys(failed))

    def filled(self, columns: Collection[str], values: Mapping[str, Any]) -> Self:
        """Fill the phrases' placeholders from one prompt's values.

        Raises `TemplateError` if a placeholder has no column, and ValueError if no draft could then pass.
        """
        bound = {phrase: bind(phrase, columns) for phrase in (*self.required, *self.banned)}
        texts = {phrase: fill(each, column_fields(each, values)) for phrase, each in bound.items()}
        kept = {
            key: [texts[phrase] for phrase in phrases if not _is_blank(texts[phrase])]
            for key, phrases in (("required", self.required), ("banned", self.banned))
        }
        checks = self.model_copy(update=kept)
        checks._unfilled = {text: phrase for phrase, text in texts.items()}
        if conflict := checks._conflict(checks.required):
            raise ValueError(f"checks {conflict}")
        return checks

    @field_validator("required", "banned", mode="before")
    @classmethod
    def _as_list(cls, phrases: object) -> object:
        return [phrases] if isinstance(phrases, str) else phrases

    @field_validator("required", "banned")
    @classmethod
    def _not_blank(cls, phrases: list[str]) -> list[str]:
        if any(map(_is_blank, phrases)):
            raise ValueError("has a blank phrase. Write it out, or remove it")
        return phrases

    @field_validator("pattern")
    @classmethod
    def _runnable(cls, pattern: str | None) -> str | None:
        if pattern == "":
            raise ValueError("is empty. Write it out, or remove it")
        if pattern and "\b" in pattern:
            raise ValueError(r"""holds a backspace, which is what "\b" means in TOML. Use 'single quotes'""")
        if pattern:
            compiled(pattern)
        return pattern

    @field_validator("language")
    @classmethod
    def _as_code(cls, language: str | None) -> str | None:
        if language is not None and not language_code(language):
            advice = nearest(language.title(), NAMES.values())
            raise ValueError(
                f'{language!r} is not known to the detector. {advice} Or give a code, such as "de"'
            )
        return language and language_code(language)

    @model_validator(mode="after")
    def _can_be_met(self) -> Self:
        if conflict := self._conflict([phrase for phrase in self.required if not named_columns(phrase)]):
            raise ValueError(conflict)
        return self

    def _conflict(self, required: list[str]) -> str | None:
        """Say why no draft with these phrases could pass."""
        most = self.max_words
        if most and self.min_words and self.min_words > most:
            return f"cannot be met: min_words ({self.min_words}) is above max_words ({most}). Change one"
        for phrase in required:
            if banned := next((banned for banned in self.banned if holds(phrase, banned)), None):
                return f'cannot be met: the required "{phrase}" holds the banned "{banned}". Remove one'
        if most and (fewest := _fewest_words(required)) > most:
            return (
                f"cannot be met: the required phrases take {fewest} words, and max_words is {most}. "
                "Raise it, or require less"
            )
        return None

    def _name(self, phrase: str) -> str:
        return f'"{" ".join(self._unfilled.get(phrase, phrase).split())}"'


def _is_blank(phrase: str) -> bool:
    return not caseless(phrase).strip()


def _fewest_words(phrases: list[str]) -> int:
    """Phrases may overlap in a draft, so a word that two of them share counts once."""
    found = [[re.sub(r"\W", "", word) for word in counted_words(caseless(phrase))] for phrase in phrases]
    return max([len({word for words in found for word in words}), *map(len, found)])


def _in_words(count: int) -> str:
    return "1 word" if count == 1 else f"{count:,} words"
