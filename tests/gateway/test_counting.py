"""A request's tokens have a bound, and a stream's are its final count or unknown."""

import pytest

from outcome_bench.gateway.dialects.protocol import DONE
from outcome_bench.gateway.dialects.registry import DIALECTS
from outcome_bench.gateway.sizes import Sizes
from outcome_bench.records.usage import Usage
from tests.support.gateways import PATHS, body

START = {"input_tokens": 100, "cache_read_input_tokens": 500, "output_tokens": 1}
ZEROS = {"input_tokens": 0, "cache_read_input_tokens": 0, "cache_creation_input_tokens": 0}


def total(protocol, sent):
    dialect = DIALECTS[PATHS[protocol]]
    return dialect.read(dialect.assembled(sent)).usage.total


@pytest.mark.parametrize(
    ("last", "tokens"),
    [
        ({"input_tokens": 0, "output_tokens": 50}, 650),
        (ZEROS | {"output_tokens": 50}, 650),
        ({"input_tokens": 120, "output_tokens": 50}, 670),
        (ZEROS | {"output_tokens": 0}, None),
        (None, None),
    ],
)
def test_a_last_event_of_messages_corrects_the_first_and_erases_nothing(last, tokens):
    sent = [
        {"type": "message_start", "message": {"usage": START}},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
        {"type": "content_block_delta", "index": 0, "delta": {"text": "Yes."}},
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": last},
        {"type": "message_stop"},
    ]
    assert total("messages", sent) == tokens


def counted(output, prompt=600):
    return {"usage": {"prompt_tokens": prompt, "completion_tokens": output}}


WORD = {"choices": [{"delta": {"content": "Yes."}}]}
FINISH = {"choices": [{"delta": {}, "finish_reason": "stop"}]}


@pytest.mark.parametrize(
    ("sent", "tokens"),
    [
        ([WORD | counted(1), WORD | counted(2), FINISH, counted(50), DONE], 650),
        ([WORD | counted(1), FINISH, counted(50, prompt=0), DONE], 650),
        ([WORD, FINISH | counted(50), counted(0, prompt=0), DONE], 650),
        ([WORD | counted(1), FINISH, counted(50)], 650),
        ([WORD, FINISH | counted(50)], 650),
        ([WORD | counted(1), WORD | counted(2), FINISH], None),
        ([WORD | counted(1), WORD | counted(2), FINISH | counted(2)], None),
        ([WORD | counted(1), FINISH], None),
        ([WORD | counted(1), WORD, FINISH, DONE], None),
    ],
)
def test_a_running_count_of_chat_is_not_taken_for_the_final_one(sent, tokens):
    assert total("chat", sent) == tokens


PDF = "JVBERi0xLjcK"
FILE = {"file_data": f"data:application/pdf;base64,{PDF}"}


@pytest.mark.parametrize(
    ("protocol", "block"),
    [
        ("messages", {"type": "document", "source": {"type": "base64", "data": PDF}}),
        ("responses", {"type": "input_file", **FILE}),
        ("chat", {"type": "file", "file": FILE}),
    ],
)
def test_compressed_documents_may_fill_a_context_until_they_are_counted(protocol, block):
    sizes, request = Sizes(), DIALECTS[PATHS[protocol]].request(body(protocol, [block] * 3))
    assert 1_000_000 < sizes.of(request).most_tokens < 1_100_000
    sizes.learn(request, Usage(input=40_000, output=1))
    assert 40_000 < sizes.of(request).most_tokens < 45_000
