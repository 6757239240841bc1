"""Patches as text."""

import json

import pytest

from outcome_bench.suites.changes import patches


@pytest.mark.parametrize("patch", [b"+plain\n", "+é\r\n".encode(), b"+caf\xe9 \0 \0e9\n"])
def test_any_bytes_survive_json(patch):
    assert patches.as_bytes(json.loads(json.dumps(patches.as_text(patch)).encode())) == patch
