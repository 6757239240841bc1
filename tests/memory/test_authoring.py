"""The loop of someone who wraps a memory: probe it, edit its arm file, and probe again."""

import sys
import zipfile
from pathlib import Path

import pytest

from outcome_bench import api
from outcome_bench.errors import InputError
from tests.support.arms import bare_arm, class_arm
from tests.support.command import bench, flags, lines, options, run

FEW = {"families": "introduced", "limit": 2, "repeats": 1}
RAISES = """
    def recall(self, query):
        if "`" in query:
            return {}["no index"]
        return (self.state / "notes").read_text()
"""


def probe(sample, query, arm="bare.toml", **more):
    return api.probe(arm, query, api.Options(repo=sample.path), **more)


def test_probe_shows_the_tools_the_raw_reply_and_what_is_left_of_it(sample):
    bare_arm(search=', hits = "found.text"')
    given = ("bare.toml", "as JSON", "--repo", sample.path, "--recall-characters", 700)
    said = bench("probe", *given).stdout
    raw, _, shown = said.partition("What the agent would see")
    assert all(part in raw for part in ("find: ", 'find {"query": "as JSON"}', '"about": "xxx'))
    assert ("commit " in shown, "about" in shown, len(shown) < 900) == (True, False, True)


def test_probe_calls_a_tool_as_the_agent_would(sample):
    bare_arm()
    assert probe(sample, '{"query": "count"}', tool="find").shown == "16"
    with pytest.raises(InputError, match="Bad arguments"):
        probe(sample, '{"words": "x"}', tool="find")
    with pytest.raises(InputError, match="nothing to probe"):
        probe(sample, "x", arm="none")


def test_a_mistyped_hits_path_is_named_beside_those_that_exist(sample):
    bare_arm(search=', hits = "fuond.text"')
    said = bench("probe", "bare.toml", "as JSON", "--repo", sample.path).stderr
    assert "names fuond.text, but the reply has only found.about, found.text, links.to" in said


@pytest.mark.parametrize("settings", ['version = "1"', 'version = "1"\nrelocatable = false'])
@pytest.mark.usefixtures("unreported")
def test_new_search_settings_are_probed_again_but_fill_nothing_again(sample, settings):
    def filled(out):
        run(sample, arms="bare.toml,none", out=out, **FEW)
        return lines(f"{out}/ingestion.jsonl")[0]

    bare_arm(settings=settings)
    good = Path("bare.toml").read_text()
    Path("bare.toml").write_text(good.replace("{topic}", "no such words"))
    first = probe(sample, "till").ingestion.at
    with pytest.raises(api.BenchError, match="none came back"):
        filled("bad")
    Path("bare.toml").write_text(good)
    assert filled("good")["found"] > 0
    assert probe(sample, "till").ingestion.at == first
    assert probe(sample, "till", refill=True).ingestion.at > first
    Path("bare.toml").write_text(good.replace("{text}", "{id} {text}"))
    assert probe(sample, "till").ingestion.at > first


def test_an_installed_program_is_found_by_its_name_in_the_python_that_was_chosen(sample):
    server = (Path(__file__).parents[1] / "support/memory_server.py").read_text()
    with zipfile.ZipFile("bare-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("bare.py", f"{server}\ndef main(): pass\n")
        for name, text in {
            "METADATA": "Metadata-Version: 2.1\nName: bare\nVersion: 1\n",
            "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
            "entry_points.txt": "[console_scripts]\nbare-memory = bare:main\n",
            "RECORD": "",
        }.items():
            wheel.writestr(f"bare-1.dist-info/{name}", text)

    def with_python(python):
        bare_arm(tables=f'[install]\npip = "{{here}}/bare-1-py3-none-any.whl"\npython = {python}')
        text = Path("bare.toml").read_text().splitlines()
        edited = ('command = "bare-memory"' if "command =" in line else line for line in text)
        Path("bare.toml").write_text("\n".join(edited))
        return probe(sample, "count").shown

    with pytest.raises(InputError, match=r"No python3\.990 on the PATH"):
        with_python("3.990")
    assert with_python("{}.{}".format(*sys.version_info)) == "16"


@pytest.mark.parametrize("more", ["", "    def push(self, question): return self.recall('')"])
def test_a_recall_that_raises_fails_preflight_with_its_traceback(sample, more):
    asked = options(sample, arms=class_arm(RAISES + more), **FEW)
    (problem,) = api.preflight(asked).problems
    assert all(
        part in problem for part in ("2 of 2 questions", "Traceback", "KeyError: 'no index'")
    )
    assert api.preflight(asked.replace(min_survival=0)).problems == ()


def test_a_run_shows_the_first_traceback_and_does_not_publish_it(sample):
    said = bench(*flags(sample, arms=class_arm(RAISES), **FEW)).stdout
    assert ("2 calls to the memory own failed" in said, said.count("Traceback")) == (True, 1)
    assert "in recall" in Path("run/report.html").read_text()
    entry = api.publish("run")
    assert not any("Traceback" in file.read_text() for file in entry.iterdir())


def test_two_files_of_one_name_are_named_on_the_command_line_or_in_a_config(sample):
    for folder in ("ci/a", "ci/b"):
        Path(folder).mkdir(parents=True)
        Path(folder, "m.toml").write_text('builtin = "recall"\nname = "inside"')
    Path("ci/run.toml").write_text('arms = "new=a/m.toml, old = b/m.toml"')
    bench(*flags(sample, **FEW), "--config", "ci/run.toml")
    assert [arm.arm for arm in api.report("run").arms] == ["new", "old"]
    assert "new=new/m.toml,old=old/m.toml" in api.report(api.publish("run")).reproduction.command
    for arms, problem in (
        ("none=recall,oracle", "by its name"),
        ("a:b=recall,none", "cannot name"),
    ):
        with pytest.raises(InputError, match=problem):
            run(sample, arms=arms)
