"""A memory's own tools, as providers are told of them and as a model's calls are checked."""

import json
import re
import socket

import pytest
from jsonschema import Draft202012Validator

from outcome_bench.agents.recall import Recall
from outcome_bench.agents.toolbox import Action, Toolbox
from outcome_bench.records.chat import Tool, ToolCall, ToolResult
from tests.support.arms import class_arm, opened, scripted_arm

TEXT = {"type": "string"}
QUERY = {"properties": {"query": TEXT}, "required": ["query"]}
FINE = {"$schema": "http://json-schema.org/draft-07/schema#", **QUERY, "type": "object"}
BY_ID = {"properties": {"id": TEXT}, "required": ["id"], "additionalProperties": False}
PAIR = {"type": "array", "items": [TEXT, {"type": "integer"}], "additionalItems": False}
SCHEMAS = {
    "notes_find": FINE,
    "notes.find": {"anyOf": [QUERY, BY_ID]},
    "notes/find": {"type": "object", "oneOf": [BY_ID, QUERY, {"type": "null"}]},
    "n" * 70: {"allOf": [QUERY, {"properties": {"pair": PAIR}}]},
    "n" * 71: {"$ref": "#/definitions/query", "definitions": {"query": QUERY}},
    "9 suche ü": QUERY,
    "bare": {"type": "object"},
    "empty": {},
}


def server():
    return scripted_arm([{"name": name, "inputSchema": it} for name, it in SCHEMAS.items()])


def own_class():
    tools = [{"name": name, "description": "d", "parameters": it} for name, it in SCHEMAS.items()]
    return class_arm(
        f"def tools(self): return {tools!r}\n"
        "def call(self, *given): return __import__('json').dumps(given)"
    )


def use(toolbox, name, **arguments):
    return toolbox.use(ToolCall(id="1", name=name, arguments=json.dumps(arguments)))


@pytest.mark.parametrize("arm", [server, own_class])
def test_tools_are_offered_as_providers_accept_them_and_still_reach_the_memory(arm):
    with opened(arm()) as memory:
        toolbox = Toolbox(Recall(memory, 1000).actions())
        offered = dict(zip(SCHEMAS, toolbox.tools[-len(SCHEMAS) :], strict=True))
        for name, tool in offered.items():
            assert re.fullmatch(r"[A-Za-z_][\w-]{0,63}", tool.name, re.ASCII)
            Draft202012Validator.check_schema(tool.parameters)
            assert not tool.parameters.keys() & {"anyOf", "oneOf", "allOf", "$ref"}
            assert tool.parameters["type"] == "object"
            assert ("query" in tool.parameters["properties"]) == (name not in ("bare", "empty"))
            assert json.loads(use(toolbox, tool.name, query="q").text) == [name, {"query": "q"}]
        assert "required" not in offered["notes.find"].parameters
        assert use(toolbox, offered["notes.find"].name).text.startswith("Bad arguments")
    assert offered["n" * 71].parameters["required"] == ["query"]
    fine = offered["notes_find"]
    assert (fine.name, json.dumps(fine.parameters)) == ("notes_find", json.dumps(FINE))


def checking(part):
    schema = {"type": "object", "properties": {"x": part, "query": TEXT}, "required": ["query"]}
    tool = Tool(name="t", description="", parameters=schema)
    return Toolbox([Action(tool, lambda _: ToolResult(text="done"))])


@pytest.mark.parametrize(
    ("part", "good"),
    [
        (PAIR, ["a", 1]),
        ({"type": "string", "pattern": r"^\p{L}+$"}, "é"),
        ({"patternProperties": {"(?<n>a)": TEXT}, "additionalProperties": False}, {"a": "b"}),
        ({"type": "number", "minimum": 0, "exclusiveMinimum": True}, 0.5),
        ({"type": "object", "required": True}, {}),
        ({"type": "str"}, "a"),
        ({"$ref": "#/$defs/missing"}, 1),
        ({"$ref": "#/properties/x"}, 1),
        ({"oneOf": [{"$ref": "#/a"}, {"$ref": "#/b"}]}, 1),
        ("string", "a"),
        (["a", "b"], "a"),
    ],
)
def test_a_schema_of_any_draft_lets_good_calls_through_and_still_stops_bad_ones(part, good):
    assert use(checking(part), "t", x=good, query="q").text == "done"
    assert "not of type 'string'" in use(checking(part), "t", x=good, query=5).text


def test_an_old_tuple_is_checked():
    assert "not of type 'integer'" in use(checking(PAIR), "t", x=["a", "b"], query="q").text


@pytest.mark.timeout(20)
def test_a_reference_is_never_fetched():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        remote = {"$ref": f"http://127.0.0.1:{listener.getsockname()[1]}/schema"}
        assert use(checking(remote), "t", x=1, query="q").text == "done"
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
