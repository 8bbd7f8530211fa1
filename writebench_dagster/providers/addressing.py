"""Put the right key, headers and query on a request, and nobody else's."""

import logging
import os

import httpx2

from writebench_dagster.providers.quirks import quirks_of
from writebench_dagster.providers.types import Model

# Servers that copy the Messages API take the key in one or the other.
_KEY_HEADERS = {
    "openai": {"Authorization": "Bearer {}"},
    "anthropic": {"Authorization": "Bearer {}", "X-Api-Key": "{}"},
}
_ACCOUNT_HEADERS = ("OpenAI-Organization", "OpenAI-Project")


def address(request: httpx2.Request, model: Model, api_key: str, sdk: str) -> None:
    """Finish a request. This comes after the SDK has made it, so that the SDK's log holds no secret."""
    assert model.endpoint
    if quirks_of(model).sdk != sdk:
        # An SDK adds these from variables that are meant for its own maker.
        custom = os.environ.get(f"{sdk.upper()}_CUSTOM_HEADERS", "").split("\n")
        for name in (*_ACCOUNT_HEADERS, *(line.partition(":")[0].strip() for line in custom)):
            request.headers.pop(name, None)
    for name, form in _KEY_HEADERS[sdk].items():
        if api_key or not model.endpoint.headers:
            request.headers.setdefault(name, form.format(api_key or "none"))
        else:  # a gateway that takes its key in another header may refuse the SDK's placeholder
            request.headers.pop(name, None)
    request.headers.update(model.endpoint.headers)
    if model.endpoint.query:
        request.url = request.url.copy_merge_params(model.endpoint.query)
        for name in ("httpx2", "openai._base_client"):  # openai 2 logs the address too
            logging.getLogger(name).addFilter(_without_query)


def _without_query(record: logging.LogRecord) -> bool:
    """Keep the query out of the client's log of each address, and of the errors that quote it."""
    record.exc_info = None
    if isinstance(record.args, tuple):
        record.args = tuple(a.copy_with(query=None) if isinstance(a, httpx2.URL) else a for a in record.args)
    return True
