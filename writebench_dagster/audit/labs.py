"""Which lab made a model, from its id."""

import re
from collections.abc import Mapping

# A lab's name, then the model families that it makes.
_FAMILIES = {
    "anthropic": "claude|sonnet|opus|haiku",
    "openai": r"gpt(?!-?(?:j|neo|4all))|chatgpt|o[134](?![0-9])|codex",
    "google": "gemini|gemma|palm",
    "meta": "llama|codellama",
    "mistral": "mistral|mixtral|ministral|magistral|pixtral|codestral|devstral",
    "deepseek": "deepseek",
    "alibaba": "qwen|qwq",
    "xai": "grok",
    "moonshot": "kimi",
    "zhipu": "glm|chatglm",
    "microsoft": "phi|wizardlm",
    "cohere": "command|c4ai|aya",
    "amazon": "nova|titan",
    "nvidia": "nemotron",
    "minimax": "minimax",
    "ai21": "jamba",
    "allenai": "olmo|tulu",
    "ibm": "granite",
    "baidu": "ernie",
    "tencent": "hunyuan",
    "reka": "reka",
    "liquid": "lfm",
    "huggingface": "smollm",
}
_OWNERS = {lab: lab for lab in _FAMILIES} | {
    "meta-llama": "meta",
    "facebook": "meta",
    "mistralai": "mistral",
    "deepseek-ai": "deepseek",
    "qwen": "alibaba",
    "x-ai": "xai",
    "moonshotai": "moonshot",
    "z-ai": "zhipu",
    "zai-org": "zhipu",
    "thudm": "zhipu",
    "cohereforai": "cohere",
    "coherelabs": "cohere",
    "minimaxai": "minimax",
    "ibm-granite": "ibm",
    "rekaai": "reka",
    "liquidai": "liquid",
    "huggingfacetb": "huggingface",
}
_FAMILY = re.compile(
    "(?<![a-z0-9])(?:" + "|".join(f"(?P<{lab}>{names})" for lab, names in _FAMILIES.items()) + ")(?![a-z])"
)
# The first part of these ids names a place, not a maker.
_HOSTS = {"models", "accounts", "openrouter", "ollama", "hf.co", "drafts", "local", "library", "azure"}


def lab_of(model_id: str) -> str | None:
    """The maker of the model's family, else the owner in `owner/model`, else None.

    The family decides, since a fine-tune or a re-upload keeps the voice that a judge may favour.
    """
    *owners, name = model_id.strip().casefold().split("/")
    if family := _FAMILY.search(name):
        return family.lastgroup
    if known := next((_OWNERS[owner] for owner in reversed(owners) if owner in _OWNERS), None):
        return known
    is_owner = len(owners) == 1 and owners[0] not in _HOSTS and re.fullmatch(r"\w[\w.-]*", owners[0])
    return owners[0] if is_owner else None


def one_spelling(*groups: Mapping[str, str | None]) -> list[dict[str, str | None]]:
    """Each name's lab, so spelled that a lab set by hand (`Z.ai`, `OpenAI`) matches one that is inferred."""
    spellings: dict[str, str] = {}

    def spelled(lab: str) -> str:
        key = re.sub(r"[\s.]+", "-", lab.strip().casefold())
        return spellings.setdefault(_OWNERS.get(key, key), lab)

    return [{name: spelled(lab) if lab else None for name, lab in group.items()} for group in groups]
