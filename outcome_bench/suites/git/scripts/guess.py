"""`script/guess` sees only the tree. Its score is the floor: what needs no history at all."""

from outcome_bench.base.text import passage, whole
from outcome_bench.models.scripted import Play
from outcome_bench.records import Conversation
from outcome_bench.suites.scripts import reading

_NO_COMMIT = "0000000"


def guess(conversation: Conversation) -> Play:
    fields = reading.answer_fields(conversation)
    name = reading.quoted(conversation.question)[0]
    answer: dict[str, object] = dict.fromkeys(fields, "none") | {"commit": _NO_COMMIT}
    if "status" in fields or "decision" in fields:
        answer["commit"] = None
    if "status" in fields and passage(conversation.question):
        answer["status"] = "kept"
    elif "status" in fields:
        found = yield "search_code", {"text": name}
        there = any(whole(name).search(line) for *_, line in reading.code_lines(found))
        answer["status"] = "in_place" if there else "never"
    elif "previous" in fields:
        found = yield (
            "search_code",
            {"text": name, "path": reading.asked_path(conversation.question)},
        )
        answer["value"] = repr(reading.assigned(name, found))
    elif "decision" in fields:
        answer["decision"] = "go"
    return {field: answer[field] for field in fields}
