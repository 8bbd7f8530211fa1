"""The writebench.toml that `init` writes."""

from collections.abc import Mapping
from dataclasses import dataclass

import tomlkit

from writebench_dagster.config.known_models import known_models
from writebench_dagster.config.load import BUILT_IN_PROVIDERS, CONFIG_NAME
from writebench_dagster.config.validation import nearest
from writebench_dagster.errors import InputError
from writebench_dagster.judging.template import fill
from writebench_dagster.readers.bundled import bundled_files

_MANY_LABS = ("openrouter", "ollama")


@dataclass(frozen=True)
class Starter:
    provider: str
    judge_provider: str
    missing_key: str | None

    @property
    def text(self) -> str:
        starters = known_models()["starters"]
        writers = [{"id": name, "provider": self.provider} for name in starters[self.provider]["writers"]]
        judge = starters[self.judge_provider]["judge"] | {"provider": self.judge_provider}
        entries = {"models": tomlkit.dumps({"models": writers}), "judges": tomlkit.dumps(judge)}
        return fill(
            bundled_files("init")[CONFIG_NAME], {name: text.strip() for name, text in entries.items()}
        )

    @property
    def advice(self) -> str:
        """What to do before the first run, and what to know of it."""
        said = []
        if self.provider == self.judge_provider and self.provider not in _MANY_LABS:
            said.append(
                "With one lab's key the judge is from the writers' lab; to compare them with another lab's "
                "models, choose a judge from a third."
            )
        if self.provider == "ollama":
            said.append(
                "Fetch each of its models with `ollama pull`, and serve them with a context of 16,000."
            )
        key = f"Put {self.missing_key}=... in .env, and then" if self.missing_key else "Next"
        return " ".join([*said, f"{key}: writebench run"])


def choose_starter(variables: Mapping[str, str], provider: str | None = None) -> Starter:
    """Take the provider that is named, or else the first whose key is at hand."""
    keys = {name: BUILT_IN_PROVIDERS[name].get("api_key_env") for name in known_models()["starters"]}
    if provider is not None and provider not in keys:
        raise InputError(f"There is no starter for the provider {provider!r}. {nearest(provider, keys)}")
    at_hand = [name for name, key in keys.items() if key and variables.get(key, "").strip()]
    chosen = provider or next(iter([*at_hand, *keys]))
    # OpenRouter's judge is Google's.
    others = [name for name in at_hand if name != chosen and (name, chosen) != ("openrouter", "gemini")]
    judging = others[0] if others and chosen not in _MANY_LABS else chosen
    return Starter(chosen, judging, None if chosen in at_hand else keys[chosen])
