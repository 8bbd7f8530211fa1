"""What is sent to each kind of endpoint."""


def test_each_built_in_provider_gets_its_own_dialect(space, provider):
    names = ["openai", "openrouter", "anthropic", "gemini", "ollama"]
    space.env |= {f"{name.upper()}_API_KEY": f"key-of-{name}" for name in names}
    models = [{"id": name, "provider": name, "effort": "low"} for name in names]
    top = {"providers": {name: {"base_url": provider.url, "api": "chat"} for name in names}}
    space.configure(models, top=top, limit=1, pairwise_calls=0).run()
    common = ("model", "messages", "temperature", "stream", "stream_options")
    sent = {c.model: {k: v for k, v in c.body.items() if k not in common} for c in provider.calls}
    assert sent["openai"] == {"max_completion_tokens": 16000, "reasoning_effort": "low"}
    assert sent["openrouter"] == {"max_tokens": 16000, "min_p": 0.1, "reasoning": {"effort": "low"}}
    assert sent["anthropic"] == {"max_tokens": 16000, "thinking": {"type": "enabled", "budget_tokens": 2048}}
    assert sent["gemini"] == sent["ollama"] == {"max_tokens": 16000, "reasoning_effort": "low"}
    keys = {call.model: call.headers["authorization"] for call in provider.calls}
    assert keys["gemini"] == "Bearer key-of-gemini"
    assert keys["judge"] == keys["ollama"] == "Bearer none"
