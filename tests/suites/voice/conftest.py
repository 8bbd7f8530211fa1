import shutil

import pytest

from writebench_dagster.readers.bundled import DATA, bundled_files
from writebench_dagster.suites.voice.suite import Voice, VoiceOptions


@pytest.fixture
def folder(tmp_path):
    """A copy of the example voice, as a user's own."""
    return shutil.copytree(DATA / "voice" / "example", tmp_path / "voice")


@pytest.fixture
def voice(tmp_path):
    return lambda **options: Voice(VoiceOptions(**options), bundled_files("voice"), tmp_path)
