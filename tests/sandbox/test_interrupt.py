"""Ending a command from another thread."""

import time
from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from outcome_bench.sandbox.protocol import SandboxSpec


@pytest.fixture
def box(boxes, history):
    with boxes.open(SandboxSpec(workspace=history.path)) as opened:
        yield opened


def shell(box, script):
    return box.run(["sh", "-c", script], {}, 60, 1000)


def test_an_interrupt_ends_the_command_and_its_children_and_keeps_the_output(box):
    with ThreadPoolExecutor() as pool:
        running = pool.submit(shell, box, "echo begun; sleep 50 & sleep 50")
        time.sleep(2)
        box.interrupt()
        output = running.result(20)
    assert (output.text, bool(output.status), output.timed_out) == ("begun\n", True, False)
    assert shell(box, "echo next").text == "next\n"


def test_an_interrupt_ends_a_command_that_is_only_starting(box):
    with ThreadPoolExecutor() as pool:
        running = pool.submit(shell, box, "sleep 20")
        while not wait([running], 0.001).done:
            box.interrupt()
    assert running.result().status


def test_an_interrupt_between_commands_does_nothing(box):
    for _ in range(2):
        box.interrupt()
        assert shell(box, "sleep 0.5; echo whole") == ("whole\n", 0, False, False, None)
