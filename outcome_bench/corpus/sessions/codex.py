"""Codex's lines. It gives the model its context as messages in the user's name."""

from collections.abc import Iterator

from outcome_bench.corpus.sessions.transcript import Injections, Line, Transcript, said_in, text_of

_INJECTED = Injections(
    tags=r"environment_context user_instructions INSTRUCTIONS skill user_shell_command user_action "
    r"turn_aborted subagent_notification agent_message_board_notification hook_prompt "
    r"goal_context codex_internal_context recommended_plugins external_[\w-]+",
    openings=(
        "# AGENTS.md instructions",
        "Another language model started to solve this problem",
        "Warning: apply_patch was requested via",
        "Warning: The maximum number of unified exec processes",
        "Warning: Your account was flagged for",
        "<image>",
        "<image name=",
        "</image>",
    ),
)


class Codex:
    def __init__(self, transcript: Transcript) -> None:
        self._transcript = transcript
        self._of_a_subagent = False

    def read(self, line: Line) -> str | None:
        """Take in a line, or say why it is passed over."""
        kind, item = line["type"], line["payload"]
        if kind == "session_meta":
            self._begin(item)
            return None
        if self._of_a_subagent:
            if kind == "response_item":
                self._transcript.delegated += said_in(line, list(_all_parts(item)))
            return "of a subagent"
        if kind != "response_item":
            return f"of type {kind}"
        if not (found := list(_all_parts(item))):
            return f"of type {item['type']}"
        if found[0][0] == "user":
            blocks = item["content"] if isinstance(item["content"], list) else [item["content"]]
            texts = [text_of([block] if isinstance(block, dict) else block) for block in blocks]
            if not (typed := _INJECTED.typed(texts)):
                return "written by the client"
            found = [("user", typed)]
        self._transcript.add(line, found)
        return None

    def _begin(self, header: Line) -> None:
        """A fork has its own header, and then a copy of each ancestor's."""
        transcript, source = self._transcript, header.get("source")
        self._of_a_subagent |= isinstance(source, dict) and (
            "subagent" in source and not transcript.lineage
        )
        names = (header.get("id"), header.get("forked_from_id"))
        transcript.lineage += [str(name) for name in names if name]
        if transcript.cwd and (commit := (header.get("git") or {}).get("commit_hash")):
            transcript.commits[transcript.cwd] = str(commit)


def _all_parts(item: Line) -> Iterator[tuple[str, str]]:
    """With the calls of the tools that are built into Codex."""
    if item["type"] in ("local_shell_call", "web_search_call"):
        yield "call", f"{item['type'].removesuffix('_call')} {text_of(item['action'])}"
    yield from parts(item)


def parts(item: Line) -> Iterator[tuple[str, str]]:
    if item["type"] == "message" and item["role"] in ("user", "assistant"):
        yield item["role"], text_of(item["content"])
    elif item["type"] in ("function_call", "custom_tool_call"):
        yield "call", f"{item['name']} {item.get('arguments') or item.get('input', '')}"
    elif item["type"] in ("function_call_output", "custom_tool_call_output"):
        yield "result", text_of(item["output"])
