"""A result belongs to the memory that produced it."""

import shlex
import shutil
import sys
from pathlib import Path

import pytest

from outcome_bench import api
from outcome_bench.errors import InputError, Stopped
from outcome_bench.memory.secrets import without_secrets
from tests.support.arms import SERVER, bare_arm
from tests.support.command import bench, flags, lines, run, write_lines
from tests.support.provider import give_up
from tests.support.release import using

CLASS = """
from pathlib import Path
import eager

HERE = Path(__file__).parent

class Diary:
    def __init__(self, state, **options):
        self.file = state / "diary"

    def ingest(self, episode):
        (HERE / "offered.txt").open("a").write("x")
        self.file.open("a").write(episode.id + " ")
        return True

    def recall(self, query):
        from ranking import late
        (HERE / "prompts" / "rank.txt").read_text()
        return self.file.read_text()
"""
SMALL = {"limit": 1, "repeats": 1, "arms": "diary.toml,none"}


@pytest.fixture
def diary(monkeypatch):
    """Writes a memory, and gives the number of times that it has ingested the sample."""
    files = {
        "diary.py": CLASS,
        "eager.py": "ONE = 1\n",
        "ranking/late.py": "import later\n",
        "later.py": "TWO = 2\n",
        "prompts/rank.txt": "Rank them.\n",
        "settings.json": "{}\n",
        "unrelated.py": "THREE = 3\n",
        "diary.toml": 'pass_env = ["MODE", "MAX_TOKENS", "DIARY_API_KEY", "DB_URL", "EXTRA"]\n'
        'python = { class = "diary.py:Diary", options.settings = "{here}/settings.json" }\n',
    }
    for name, text in files.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)
    given = {"MODE": "a", "MAX_TOKENS": "5", "DIARY_API_KEY": "dummy-key-1"}
    for name, value in (given | {"DB_URL": "db://me:dummy-word-1@host/one"}).items():
        monkeypatch.setenv(name, value)
    return lambda: Path("offered.txt").stat().st_size / 15


def edit(name):
    Path(name).write_text(Path(name).read_text() + "\n")


@pytest.mark.parametrize(
    "name",
    ["diary.py", "eager.py", "ranking/late.py", "later.py", "prompts/rank.txt", "settings.json"],
)
@pytest.mark.usefixtures("unreported")
def test_a_changed_file_refuses_the_run_and_is_ingested_anew(sample, diary, name):
    run(sample, **SMALL)
    edit(name)
    with pytest.raises(InputError, match=f"in the memory diary, the file {name} changed"):
        run(sample, **SMALL)
    run(sample, out="new", **SMALL)
    assert diary() == 2


@pytest.mark.parametrize(
    ("name", "value", "how"),
    [
        ("MODE", "b", "changed"),
        ("MAX_TOKENS", "6", "changed"),
        ("DB_URL", "db://me:dummy-word-1@host/two", "changed"),
        ("EXTRA", "1", "is new"),
    ],
)
@pytest.mark.usefixtures("unreported")
def test_so_does_a_changed_variable(sample, diary, monkeypatch, name, value, how):
    run(sample, **SMALL)
    monkeypatch.setenv(name, value)
    with pytest.raises(InputError, match=f"the variable {name} {how}"):
        run(sample, **SMALL)
    run(sample, out="new", **SMALL)
    assert diary() == 2


def test_a_new_key_its_own_log_and_other_files_change_nothing(sample, diary, monkeypatch, tmp_path):
    run(sample, **SMALL)
    monkeypatch.setenv("DIARY_API_KEY", "dummy-key-2")
    monkeypatch.setenv("DB_URL", "db://me:dummy-word-2@host/one")
    edit("unrelated.py"), Path("diary.py").touch()
    for out in ("run", "new"):
        assert run(sample, out=out, **SMALL).report.finished
    assert diary() == 1
    stored = [*Path("run").rglob("*"), *(tmp_path / "cache").glob("*/snapshots/**/*")]
    assert not any(b"dummy-" in path.read_bytes() for path in stored if path.is_file())


def test_the_refusal_gives_the_command_for_a_new_run(sample, diary):
    command = flags(sample, out=None, **SMALL)
    bench(*command)
    edit("diary.py")
    refused = bench(*command, status=2)
    assert refused.stdout == ""
    bench(*shlex.split(refused.stderr.rpartition("For a new run: ")[2])[1:])
    first, second = sorted(path.name for path in Path("runs").iterdir())
    assert second == f"{first}-2"


def test_an_edit_in_mid_run_mixes_no_versions(sample, diary, provider):
    provider.script = lambda r: (len(provider.requests) == 3 and edit("later.py")) or give_up(r)
    with pytest.raises(Stopped, match=r"later\.py changed during a trial"):
        run(sample, provider, **SMALL | {"limit": 4})
    with pytest.raises(InputError, match=r"the file later\.py changed"):
        run(sample, provider, **SMALL | {"limit": 4})


def test_a_run_of_the_first_release_is_refused_after_an_edit_too(sample, diary, release):
    bench(*flags(sample, **SMALL), env=using(release))
    edit("eager.py")
    with pytest.raises(InputError, match="its code or a package of its Python changed"):
        run(sample, **SMALL)


@pytest.mark.parametrize("name", ["start.sh", "server.py", "helper.py"])
@pytest.mark.usefixtures("unreported")
def test_a_servers_script_and_what_it_uses_count_too(sample, name):
    Path("helper.py").write_text("ONE = 1\n")
    Path("server.py").write_text(f"import helper\n{SERVER.read_text()}")
    Path("start.sh").write_text('#!/bin/sh\nexec "$1" -S "$(dirname "$0")/server.py"\n')
    Path("start.sh").chmod(0o755)
    arms, file = bare_arm(), Path("bare.toml")
    command = f'"{{python}}", "-S", "{SERVER}"'
    file.write_text(file.read_text().replace(command, '"{here}/start.sh", "{python}"'))
    for _ in range(2):
        run(sample, **SMALL | {"arms": arms})
    edit(name)
    with pytest.raises(InputError, match=f"the file {name} changed"):
        run(sample, **SMALL | {"arms": arms})


def test_a_memory_whose_code_cannot_be_seen_is_resumed_but_never_shown_again(sample, monkeypatch):
    Path("bin").mkdir()
    Path("bin/opaque").write_text(f'#!/bin/sh\nexec {sys.executable} -S "{SERVER}"\n')
    Path("bin/opaque").chmod(0o755)
    monkeypatch.setenv("PATH", str(Path("bin").absolute()), prepend=":")
    given, file = SMALL | {"arms": bare_arm()}, Path("bare.toml")
    file.write_text(file.read_text().replace(f'"{{python}}", "-S", "{SERVER}"', '"opaque"'))
    run(sample, **given)
    with pytest.raises(InputError, match="whether bare has changed since cannot be seen"):
        run(sample, **given)
    write_lines("run/trials.jsonl", lines("run/trials.jsonl")[:1])
    assert "a change to bare in between could not" in run(sample, **given).report.notes[-1]


@pytest.mark.usefixtures("unreported")
def test_a_finished_run_is_not_the_result_of_a_store_that_has_changed(sample):
    Path("store").mkdir()
    write_lines("store/notes", ["one"])
    given = SMALL | {"arms": bare_arm(), "store": "bare=store"}
    for _ in range(2):
        run(sample, **given)
    write_lines("store/notes", ["one", "two"])
    with pytest.raises(InputError, match=r"the store of bare at \w{7} changed"):
        run(sample, **given)


def test_a_lost_copy_of_a_store_is_made_again_only_if_it_comes_out_the_same(sample):
    Path("store").mkdir()
    given = SMALL | {"arms": bare_arm(), "store": "bare=store"}

    def resume_without_the_copy(notes):
        write_lines("store/notes", notes)
        write_lines("run/trials.jsonl", lines("run/trials.jsonl")[:1])
        shutil.rmtree("run/stores")
        return run(sample, **given).report.finished

    write_lines("store/notes", ["one"])
    run(sample, **given)
    assert resume_without_the_copy(["one"])
    with pytest.raises(InputError, match="the store of bare"):
        resume_without_the_copy(["two"])


def test_what_identifies_a_memory_is_not_published(sample, diary):
    entry = api.publish(run(sample, **SMALL).path)
    text = (entry / "manifest.json").read_text()
    assert "the variable MODE" in Path("run/manifest.json").read_text()
    assert "the variable MODE" not in text


@pytest.mark.parametrize(
    ("name", "value", "kept"),
    [
        ("OPENAI_API_KEY", "abc", "*"),
        ("PGPASSWORD", "abc", "*"),
        ("HF_TOKEN", "abc", "*"),
        ("Authorization", "Bearer abc", "*"),
        ("MY_KEY", "k-123456789", "*"),
        ("DSN", "host=db password=abc port=1", "host=db password=* port=1"),
        ("URL", "https://db/?api_key=abc&k=5", "https://db/?api_key=*&k=5"),
        ("SORT_KEY", "created_at", "created_at"),
        ("TOKENIZER", "wordpiece-30000", "wordpiece-30000"),
        ("SECOND_PASS", "true", "true"),
    ],
)
def test_a_key_is_told_from_a_setting_unless_the_arm_says_which_is_which(name, value, kept):
    assert without_secrets({name: value}, None) == {name: kept}
    assert without_secrets({name: value}, [name]) == {name: "*"}
