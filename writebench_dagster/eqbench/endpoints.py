"""The original tools' environment variables, as provider tables."""

import math
from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from writebench_dagster.config.schema import ProviderConfig
from writebench_dagster.errors import InputError

# By variable: the provider's key, and the least and most that it takes.
_PATIENCE = {
    "MAX_RETRIES": ("max_retries", 0, 100),
    "RETRY_DELAY": ("retry_delay", 0, math.inf),
    "REQUEST_TIMEOUT": ("timeout", 0.001, math.inf),
}


def endpoint(variables: Mapping[str, str], role: str) -> dict[str, Any] | None:
    """The provider table for TEST or JUDGE, or None if no address is set. It holds no key."""
    url_name, key_name = (
        next(
            (name for name in (f"{role}_API_{end}", f"OPENAI_API_{end}") if variables.get(name, "").strip()),
            None,
        )
        for end in ("URL", "KEY")
    )
    if url_name is None:
        return None
    try:
        table = ProviderConfig.model_validate({"base_url": variables[url_name]}).model_dump(
            exclude_unset=True
        )
    except ValidationError:
        raise InputError(
            f"{url_name} must be an address such as https://openrouter.ai/api/v1/chat/completions, "
            f"with no password or query in it. The key goes in {role}_API_KEY."
        ) from None
    return table | ({"api_key_env": key_name} if key_name else {})


def required_endpoint(variables: Mapping[str, str], role: str, threads: int) -> dict[str, Any]:
    if (table := endpoint(variables, role)) is None:
        raise InputError(
            f"{role}_API_URL is not set. Export it or add it to .env, with {role}_API_KEY; for OpenRouter "
            "it is https://openrouter.ai/api/v1/chat/completions."
        )
    for name, (key, least, most) in _PATIENCE.items():
        if text := variables.get(name, "").strip():
            try:
                number = float(text)
            except ValueError:
                number = math.nan
            if not (math.isfinite(number) and least <= number <= most):
                limit = f"from {least} to {most}" if most < math.inf else "of seconds"
                raise InputError(
                    f"{name} must be a number {limit}. Correct it in the environment or in .env."
                )
            table[key] = int(number) if key == "max_retries" else number
    return table | {"concurrency": threads}
