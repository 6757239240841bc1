import pytest

from outcome_bench import api
from outcome_bench.sandbox.capacity import room, to_fit, warn_of_shortfalls
from outcome_bench.sandbox.engine import Facts


def machine(gigabytes, name="builder"):
    return Facts("Docker 28", name, "arm64", int(gigabytes * (1 << 30)), 4, True)


@pytest.mark.parametrize(("gigabytes", "jobs"), [(0.25, 0), (1.9, 0), (7.7, 3), (8.5, 4)])
def test_room_is_left_for_the_engine_itself(gigabytes, jobs):
    assert room(machine(gigabytes)) == jobs


def test_the_advice_is_for_the_users_virtual_machine_and_is_enough():
    assert to_fit(machine(2), 4) == "give the engine's machine 9 GB"
    assert to_fit(machine(2, "colima"), 4).endswith("colima start --memory 9`")
    assert to_fit(machine(9), 4) is None


def test_a_run_is_warned_once_of_what_its_engine_lacks(caplog):
    warn_of_shortfalls(machine(9), 4)
    for _ in range(2):
        warn_of_shortfalls(machine(7.7)._replace(limits_memory=False), 4)
    memory, limits = caplog.messages
    assert memory.endswith("use --jobs 3, or give the engine's machine 9 GB.")
    assert "cannot limit" in limits


def test_doctor_describes_the_engine_and_says_what_to_change(engine):
    said = {finding.part: finding for finding in api.doctor(jobs=10_000)}
    assert f"({engine.api.version()['Arch']}, " in said["engine"].state
    assert engine.place in said["engine"].state
    assert said["jobs"].remedy.startswith(f"use --jobs {room(engine.facts)}, or give")
