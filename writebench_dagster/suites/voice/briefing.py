"""Fill the voice suite's templates, so that all requests of one kind start alike."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from writebench_dagster.judging.template import fill, request
from writebench_dagster.records import Message, Prompt
from writebench_dagster.suites.voice.examples import sample_examples
from writebench_dagster.suites.voice.folder import VoiceFolder
from writebench_dagster.suites.voice.levels import BANDS
from writebench_dagster.suites.voice.rubric import Metric
from writebench_dagster.suites.voice.scored import shown_to_judges
from writebench_dagster.suites.voice.templates import template


def past_pieces(files: Mapping[str, str], texts: list[str]) -> str:
    return "\n\n".join(request(template(files, "example"), {}, {"text": text}).content for text in texts)


@dataclass(frozen=True)
class Briefing:
    files: Mapping[str, str]
    voice: VoiceFolder
    example_tokens: int

    def message(self, name: str, prompt: Prompt, /, **varying: str) -> Message:
        task = {
            "brief": prompt.details["brief"],
            "research": prompt.details["research"] or template(self.files, "no-research"),
            "words": str(prompt.details["words"]),
        }
        return request(template(self.files, name), self.shared, task | varying)

    @cached_property
    def shared(self) -> dict[str, str]:
        """The fields that do not depend on the task or the draft."""
        metrics, scored = self.voice.metrics, self.voice.scored.values()
        return {
            "voice_guide": self.voice.voice_guide,
            "storytelling_guide": self.voice.storytelling_guide,
            "examples": past_pieces(self.files, sample_examples(self.voice.examples, self.example_tokens)),
            "metrics": "\n\n".join(map(self._described, metrics)),
            "keys": ", ".join(metric.key for metric in metrics),
            "scored": f"\n\n{shown_to_judges(self.files, scored)}" if scored else "",
        }

    def _described(self, metric: Metric) -> str:
        levels = [
            fill(
                template(self.files, "level"),
                {"number": str(number), "low": str(low), "high": str(high), "description": description},
            )
            for number, ((low, high), description) in enumerate(zip(BANDS, metric.levels, strict=True), 1)
        ]
        fields = {"name": metric.title, "key": metric.key, "question": metric.question}
        return fill(template(self.files, "metric"), fields | {"levels": "\n".join(levels)})


def typed_scale(metric: Metric) -> dict[str, str]:
    levels = "\n".join(f"{number}. {level}" for number, level in enumerate(metric.typed_levels, 1))
    return {"name": metric.title, "question": metric.question, "levels": levels}
