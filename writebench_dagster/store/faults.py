"""Why calls gave nothing usable. The ledger itself has only what was charged."""

import json
import time
import uuid
from typing import Any

from writebench_dagster.store.documents import Documents

UNUSABLE, UNANSWERED = "unusable replies", "unanswered calls"


class Faults:
    """A record that cannot be stored is let go, since no money or result depends on it."""

    def __init__(self, documents: Documents) -> None:
        self._documents = documents

    def note_unusable(self, claim: str, error: str) -> None:
        """Say why a reply that was paid for could not be used."""
        self._documents.cache(UNUSABLE, {claim: error})

    def note_unanswered(
        self, scope: str, suite: str, stage: str, name: str, provider: str, error: str
    ) -> None:
        """Record a call that was refused or never got through, with its retries, and was not charged."""
        about = {"scope": scope, "suite": suite, "stage": stage, "name": name, "provider": provider}
        self._documents.cache(UNANSWERED, {uuid.uuid4().hex: about | {"at": time.time(), "error": error}})

    def unusable(self) -> dict[str, str]:
        """List the errors by their calls' claims."""
        return {claim: json.loads(text) for claim, text in self._documents.texts(UNUSABLE).items()}

    def unanswered(self) -> list[dict[str, Any]]:
        return list(map(json.loads, self._documents.texts(UNANSWERED).values()))
