from outcome_bench.memory.sources.states import States


def test_tidying_takes_what_a_kill_left_of_earlier_steps_and_nothing_else(tmp_path):
    left = ("before-3.seal", ".before-3.seal.8196.draft")
    kept = {"before-4.seal", ".before-4.seal.8196.draft", ".notes.1.draft", "notes.txt"}
    for name in (*left, *kept):
        (tmp_path / name).touch()
    States(tmp_path, steps=9).tidy(4)
    assert {path.name for path in tmp_path.iterdir() if path.is_file()} == kept
