"""Notices a server that drops part of a long prompt and says nothing, as Ollama does.

The only trace is the count of prompt tokens, which is of what the server kept. We have no
tokenizer for the model, so each test takes the fewest tokens that the text could come to.
"""

import json
import re

from outcome_bench.errors import Stopped
from outcome_bench.records import Conversation, Usage

_SMALLEST_WINDOW = 2048
_KEPT_TOKENS = 4  # A prompt is cut to the window, or to half of it, give or take these.
_CHARACTERS_PER_TOKEN = 5  # Prose has about 4, and code fewer.
_MOST_CHARACTERS_PER_TOKEN = 7  # For the test that has no second sign to go by.
_LEEWAY = 0.1  # A router may send each call to a server with another chat template.
_RUN = re.compile(r"(\s)\s+|(\W)\2+")


class _PromptCut(Stopped):
    maybe_billed = True


def check(conversation: Conversation, usage: Usage) -> None:
    counted = _prompt_tokens(usage)
    cut = is_near_a_window(usage) and _cut_to_a_window(conversation, counted)
    if cut or (counted and _shrank(conversation, counted)):
        raise _PromptCut(
            f"The server read only {counted:,} tokens of a longer prompt, and dropped the rest "
            "without an error. Give the model a larger context: for Ollama, start the server with "
            "OLLAMA_CONTEXT_LENGTH=32768 or more. Earlier trials may have lost text too, so it is "
            "safest to start a new run."
        )


def is_near_a_window(usage: Usage) -> bool:
    counted = _prompt_tokens(usage)
    near = range(counted - _KEPT_TOKENS, counted + _KEPT_TOKENS + 1)
    return any(window >= _SMALLEST_WINDOW and window.bit_count() == 1 for window in near)


def _cut_to_a_window(conversation: Conversation, counted: int) -> bool:
    """The count sits at a power of two, and what was sent cannot fit in it."""
    results = [result.text for step in conversation.steps for result in step.results]
    sent = _length(conversation.system, conversation.opening, *results)
    earlier = [_prompt_tokens(step.reply.usage) for step in conversation.steps]
    stuck = counted in earlier and counted <= sent
    fewest = max(sent // _CHARACTERS_PER_TOKEN, _due(conversation, _CHARACTERS_PER_TOKEN))
    return stuck or counted < fewest


def _shrank(conversation: Conversation, counted: int) -> bool:
    """The count is well below an earlier turn's plus what came since: messages were dropped."""
    steps = conversation.steps
    earlier = {_prompt_tokens(step.reply.usage) for step in steps} - {0}
    if earlier <= {counted} or max(counted, *earlier) < _SMALLEST_WINDOW // 2:
        return False  # These counts do not follow the text, or no window was nearly full.
    due = _due(conversation, _MOST_CHARACTERS_PER_TOKEN)
    if due < _SMALLEST_WINDOW or counted >= (1 - _LEEWAY) * due:
        return False
    # The system prompt, the tools and the last message are never dropped. A count without them
    # is of the tokens that were not in the server's cache.
    last = [result.text for result in steps[-1].results[-1:]]
    kept = _length(conversation.system, _tools(conversation), *last)
    return counted >= kept // _CHARACTERS_PER_TOKEN


def _due(conversation: Conversation, characters_per_token: int) -> int:
    """The fewest tokens that the prompt can have, going by the counts of earlier turns."""
    due = written = 0
    size = len(f"{conversation.system}{_tools(conversation)}{conversation.opening}".encode())
    for step in conversation.steps:
        counted = _prompt_tokens(step.reply.usage)
        # What the model wrote may be reasoning, which a server is free to leave out later.
        if counted <= size + written:  # A token is never shorter than a byte.
            due = max(due, counted - written)
        due += _length(*(result.text for result in step.results)) // characters_per_token
        written += max(0, step.reply.usage.output or 0)
        size += sum(len(result.text.encode()) for result in step.results)
    return due


def _prompt_tokens(usage: Usage) -> int:
    return max(0, usage.prompt) if usage.total else 0


def _tools(conversation: Conversation) -> str:
    return json.dumps([tool.model_dump() for tool in conversation.tools])


def _length(*texts: str) -> int:
    # Indentation and ruled lines are many characters to a token.
    return sum(len(_RUN.sub(" ", text)) for text in texts)
