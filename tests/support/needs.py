"""Tests that need a program skip without it, except under .ci/run, where they fail."""

import os
import shutil

import pytest

EVERYTHING = bool(os.environ.get("WRITEBENCH_TEST_EVERYTHING"))


def lacking(what):
    (pytest.fail if EVERYTHING else pytest.skip)(f"needs {what}")


def program(*names):
    return next(filter(None, map(shutil.which, names)), None) or lacking(names[0])
