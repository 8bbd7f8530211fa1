"""The made-up models that the guides show, served by the simulated provider in OpenRouter's place."""

from dataclasses import replace

from tests.guides.reader import Reader
from tests.support.provider import completion, simulated

# The simulated model behind each id, and its dollars for a million tokens of output
MODELS = {
    "acme/large": ("w-80", 15),
    "acme/medium": ("w-79", 3),
    "acme/small": ("w-62", 0.8),
    "acme/tiny": ("w-45", 0.2),
    "other/judge": ("judge", 2),
}


def serve(provider, answer=simulated):
    def respond(call):
        text = answer(replace(call, body=call.body | {"model": MODELS[call.model][0]}))
        return completion(text, usage={"prompt_tokens": len(call.text) // 4, "completion_tokens": 900})

    provider.respond = respond
    provider.catalogue = {
        "data": [
            {"id": name, "pricing": {"prompt": str(usd / 5e6), "completion": str(usd / 1e6)}}
            for name, (_, usd) in MODELS.items()
        ]
    }


def reader_with_a_key(guide, space, provider, answer=simulated, stand_ins=None):
    """A reader in an empty folder with a key, whose first `init` is pointed at the simulated provider."""

    def init(words):
        done = space.cli(*words[1:])
        reader.edit(f'# Add\n[providers.openrouter]\nbase_url = "{provider.url}"\n')
        del reader.stand_ins["writebench init"]
        return done.stdout

    serve(provider, answer)
    (space.root / ".env").write_text("OPENROUTER_API_KEY=your-key\n")
    reader = Reader(guide, space, {"writebench init": init, **(stand_ins or {})})
    return reader
