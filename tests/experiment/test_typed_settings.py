"""TOML as people type it gives what the careful spelling gives."""

from pathlib import Path

import pytest

from outcome_bench import api
from outcome_bench.base.parsing import read_toml
from outcome_bench.base.record import validated
from outcome_bench.corpus.pinned import CorpusFile, from_catalog
from outcome_bench.errors import InputError
from outcome_bench.memory.system import MemorySettings
from outcome_bench.records.design import TaskSet
from outcome_bench.setup.loading import load_arm

CLASS = 'python.class = "m.py:M"\n'
SERVER = 'delivery = "push"\n[mcp]\ningest = {tool = "add", stored = "ok"}\nsearch.tool = "find"\n'
RULE = 'rule.cost = "turns"\nrule.pass_if_all = []\nrule.fail_if_any = '


def read(kind, text):
    Path("file.toml").write_text(text)
    return validated(kind, read_toml(Path("file.toml")), "file.toml")


@pytest.mark.parametrize(
    ("kind", "start", "typed", "careful"),
    [
        (MemorySettings, CLASS + "env.TOP_K = ", "5", '"5"'),
        (MemorySettings, CLASS + "env.DEBUG = ", "true", '"true"'),
        (MemorySettings, CLASS + "version = ", "3.10", '"3.10"'),
        (MemorySettings, CLASS + "pass_env = ", '"A"', '["A"]'),
        (MemorySettings, CLASS + "secrets = ", '"A, B"', '["A", "B"]'),
        (MemorySettings, CLASS + "source = ", '"src"', '["src"]'),
        (MemorySettings, CLASS + "store_paths = ", '"db"', '["db"]'),
        (MemorySettings, CLASS + "install.pip = ", '"a>=1,<2"', '["a>=1,<2"]'),
        (MemorySettings, CLASS + "install.prepare = ", '["make", "all"]', '[["make", "all"]]'),
        (
            MemorySettings,
            CLASS + "install.prepare = ",
            '["make a", "make"]',
            '[["make", "a"], ["make"]]',
        ),
        (MemorySettings, SERVER + "command = ", "\"serve 'a b'\"", '["serve", "a b"]'),
        (MemorySettings, SERVER + "command = ", '["serve", 80]', '["serve", "80"]'),
        (MemorySettings, SERVER + 'url = "u"\ntools = ', '"find"', '["find"]'),
        (MemorySettings, SERVER + 'url = "u"\nheaders.Version = ', "2", '"2"'),
        (CorpusFile, 'url = "u"\ncommit = ', "1234e56", '"1234e56"'),
        (CorpusFile, 'url = "u"\ncommit = "c"\nalso_exclude = ', '"gen/"', '["gen/"]'),
        (TaskSet, "families = ", '"constant"', '["constant"]'),
        (TaskSet, RULE, '"cost_ratio >= 1"', '["cost_ratio >= 1"]'),
        (api.Options, "rev = ", "2.0", '"2.0"'),
    ],
)
def test_quotes_and_brackets_may_be_left_out(kind, start, typed, careful):
    assert read(kind, start + typed) == read(kind, start + careful)


def test_a_number_where_numbers_belong_stays_one():
    settings = read(MemorySettings, CLASS + "python.options.share = 0.50")
    assert '"options":{"share":0.5}' in settings.model_dump_json()


@pytest.mark.parametrize(
    ("kind", "text", "said"),
    [
        (MemorySettings, 'python.class = "M"', "python.class: must be file.py:Class"),
        (TaskSet, RULE + '"cost > 1"', 'must be like "cost_ratio <= 0.5"'),
        (api.Options, "price = 3", "price: give two numbers"),
        (api.Options, 'api_key_env = "sk-1"', "must be the name of a variable"),
    ],
)
def test_a_value_of_the_wrong_form_is_shown_the_right_one(kind, text, said):
    with pytest.raises(InputError, match=said):
        read(kind, text)


def test_defaults_for_a_tool_that_is_never_called_are_pointed_out(caplog):
    Path("a.toml").write_text(SERVER + 'url = "u"\ndefaults.find.k = 1\ndefaults.fnid.k = 1')
    load_arm("a.toml")
    (said,) = caplog.messages
    assert "mcp.defaults.fnid has no effect" in said


def test_a_corpus_may_be_in_the_home_folder(sample, monkeypatch):
    monkeypatch.setenv("HOME", str(sample.path.parent))
    Path("c.toml").write_text(f'url = "~/{sample.path.name}"\ncommit = "HEAD"')
    assert from_catalog("c.toml", None)[0].commit == sample.head
