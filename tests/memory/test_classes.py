"""Python classes as arms: what they may return, and what they may offer."""

import pytest

from tests.support.arms import asking, bare_arm, class_arm, opened, processes_using


@pytest.mark.parametrize("query", ["hang", "crash"])
def test_a_class_that_hangs_or_dies_gives_tool_errors(sample, provider, query, scratch_cache):
    report, _ = asking(sample, provider, class_arm("", "call_seconds = 1"), query, tool="recall")
    assert report.memories[0].errors == 1
    assert not processes_using(scratch_cache)


def test_a_memory_may_give_instructions():
    with opened(class_arm("def instructions(self): return 'Ask first.'")) as memory:
        assert memory.instructions() == "Ask first."
    with opened(bare_arm("instructs")) as memory:
        assert memory.instructions() == "Search before you read."
    for silent in (class_arm(""), bare_arm(), "recall"):
        with opened(silent, save_to=f"saved-{silent}") as memory:
            assert memory.instructions() == ""
