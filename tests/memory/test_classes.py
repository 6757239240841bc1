"""Python classes as arms: what they may return, and what they may offer."""

import json

import pytest

from outcome_bench.memory.protocol import MemoryFailure
from tests.support.arms import EPISODE, asking, bare_arm, class_arm, opened, processes_using


@pytest.mark.parametrize("query", ["hang", "crash"])
def test_a_class_that_hangs_or_dies_gives_a_tool_error_and_starts_again(
    sample, provider, query, scratch_cache
):
    arms = class_arm("", "call_seconds = 1")
    report, [(failed, again)] = asking(sample, provider, arms, query, "again", tool="recall")
    assert failed.startswith("The memory failed: ")
    assert sample.git("rev-parse", "HEAD").strip() in again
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


EVALUATES = """
import collections, dataclasses, numpy, pydantic, sqlite3, types
Data = dataclasses.make_dataclass("Data", ["text"])
Named = collections.namedtuple("Named", ["text"])
Model = pydantic.create_model("Model", text=str)
class Bare:
    def __init__(self, text):
        self.text, self._store = text, object()
class Slotted:
    __slots__ = ("text",)
    def __init__(self, text):
        self.text = text
class Spoken(Bare):
    def __str__(self):
        return self.text
async def later(hits):
    for hit in hits:
        yield hit
def rows(hits):
    db = __import__("sqlite3").connect(":memory:")
    db.row_factory = __import__("sqlite3").Row
    return db.execute("SELECT ? AS text UNION ALL SELECT ? UNION ALL SELECT ?", hits)
def linked(hits):
    for hit in hits:
        hit.all, hit.callback, hit.lock = hits, lambda: 0, object()
    return hits
def recall(self, query):
    hits = ["z" * 5000, "café", "third"]
    return eval(query, {**vars(type(self)), "hits": hits})
def ingest(self, episode):
    return self.recall(episode.message)
"""


def test_hits_in_any_ordinary_form_are_shown_as_a_list_of_texts_is():
    forms = [
        *("tuple(hits)", "iter(hits)", "(hit for hit in hits)", "later(hits)", "map(str, hits)"),
        *("dict.fromkeys(hits).keys()", "dict(enumerate(hits)).values()"),
        *("collections.deque(hits)", "[hit.encode() for hit in hits]", "numpy.array(hits)"),
        *("[None, *hits]", "map(Spoken, hits)", "[hits]"),
        "[hits[0], bytearray(hits[1], 'utf-8'), numpy.str_(hits[2])]",
    ]
    with opened(class_arm(EVALUATES), room=900) as memory:
        usual = memory.push("hits")
        assert usual.endswith("characters]\ncafé\nthird")
        assert {form: memory.push(form) for form in forms} == dict.fromkeys(forms, usual)
        assert memory.push("set('qwer')").split() == sorted("qwer")
        assert memory.push("'é'.encode()") == "é"
        assert {memory.push(form) for form in ("None", "iter([])", "numpy.array([])")} == {""}
        assert memory.push("iter(lambda: 'again', None)").endswith("more hits]")


def test_hits_that_are_records_show_their_fields_and_share_the_room():
    forms = [
        *(f"[{kind}(text=hit) for hit in hits]" for kind in ("Data", "Named", "Model", "Bare")),
        *("map(Slotted, hits)", "[types.SimpleNamespace(text=hit) for hit in hits]", "rows(hits)"),
        "[Data(hits[0]), {'text': hits[1].encode()}, Bare(hits[2])]",
    ]
    with opened(class_arm(EVALUATES), room=900) as memory:
        usual = memory.push("[{'text': hit} for hit in hits]")
        assert len(usual) <= 900
        assert usual.endswith('\n{"text": "café"}\n{"text": "third"}')
        assert {form: memory.push(form) for form in forms} == dict.fromkeys(forms, usual)
        assert memory.push("{'results': hits}").endswith("results: café\nresults: third")
        assert memory.push("{'results': hits[1:]}") == '{"results": ["café", "third"]}'
        assert memory.push("[('a', numpy.float32(0.5))]") == '["a", 0.5]'
        tangled = memory.push("linked([Bare('a'), Bare('b')])")
        assert "0x" not in tangled
        assert [json.loads(hit)["text"] for hit in tangled.splitlines()] == ["a", "b"]


def test_ingest_may_say_what_it_stored_in_any_plain_way():
    receipts = {
        "numpy.bool_(True)": (True, None),
        "0": (False, None),
        "3": (True, None),
        "{'stored': True}": (True, None),
        "{'stored': 1, 'tokens': numpy.float64(7)}": (True, 7),
        "False, 7": (False, 7),
        "types.SimpleNamespace(stored=True, tokens=7)": (True, 7),
    }
    with opened(class_arm(EVALUATES)) as memory:
        assert {said: memory.ingest(EPISODE.replace(message=said)) for said in receipts} == receipts
        for unclear in ("None", "'no'", "-1", "{'stored': True, 'tokens': -5}"):
            with pytest.raises(MemoryFailure, match="ingest must return"):
                memory.ingest(EPISODE.replace(message=unclear))


@pytest.mark.parametrize(
    "form",
    [
        "iter([dict(name='a', description='a', parameters={'type': 'object'})])",
        "dict(name='a', inputSchema={'type': 'object'}, title=None)",
        "[types.SimpleNamespace(name='a', description=None, input_schema={'type': 'object'})]",
        "[dict(type='function', function=dict(name='a', parameters={'type': 'object'}))]",
    ],
)
def test_tools_may_be_written_as_any_provider_writes_them(form):
    with opened(class_arm(f"def tools(self):\n import types\n return {form}")) as memory:
        (tool,) = memory.tools()
    assert (tool.name, tool.description, tool.parameters) == ("a", "a", {"type": "object"})
