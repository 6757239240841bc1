import pytest

from outcome_bench.corpus.history import repository as reading
from outcome_bench.corpus.history.git import GitError
from outcome_bench.corpus.history.locate import locate


def test_a_git_that_is_killed_in_the_middle_of_a_file_gives_no_part_of_it(history, monkeypatch):
    history.write({"large": "more than a pipe holds\n" * 100_000})
    history.commit("Add a large file")
    ask = reading._ask

    def then_killed(cat_file, name):
        found = ask(cat_file, name)
        cat_file.kill()
        return found

    monkeypatch.setattr(reading, "_ask", then_killed)
    opened = reading.Repository.open(locate(history.path), [history.head])
    with opened as repository, pytest.raises(GitError, match="middle of an object"):
        repository.blob(f"{history.head}:large")
