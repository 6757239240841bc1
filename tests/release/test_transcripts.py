"""Rules 1 read transcripts exactly as the release did, so that its runs keep their episodes."""

import json
import subprocess
import sys
from pathlib import Path

import zstandard

from tests.support.command import write_lines
from tests.support.release import using
from tests.support.transcripts import attached, claude, codex, dated, header, message, queue

READER = """
import json, sys
from datetime import UTC, datetime
from pathlib import Path
from outcome_bench.{module} import read_sessions
found = read_sessions(Path("logs"), Path(sys.argv[1]), *map(int, sys.argv[2:]))
episodes = [e.model_dump(mode="json") for e in found.episodes(None, datetime.now(UTC))]
print(json.dumps([episodes, len(found.kept), found.skipped]))
"""


def reading(*args, env=None):
    reader = READER.format(module="suites.sessions" if env else "corpus.sessions.folder")
    return json.loads(subprocess.check_output([sys.executable, "-c", reader, *args], env=env))


def test_rules_1_give_the_released_episodes(release, history, tmp_path):
    history.git("worktree", "add", "-q", tmp_path / "side")
    call = {"type": "tool_use", "name": "Bash", "input": {"command": "ls é"}}
    result = {"type": "tool_result", "content": [{"type": "text", "text": "a.py"}]}
    by_claude = [
        claude("user", [{"type": "text", "text": text} for text in ("Why?", "\ud800")]),
        claude("assistant", [{"type": "thinking"}, {"type": "text", "text": "Hm."}, call]),
        claude("user", [result, {"type": "tool_result"}]),
        claude("user", "A note.", isMeta=True),
        claude("user", "Search.", isSidechain=True),
        claude("user", "<command-name>/model</command-name>"),
        queue("enqueue", "Also this."),
        attached("Also this."),
        claude("user", None),
    ]
    by_claude = dated([line | {"cwd": str(history.path)} for line in by_claude])
    by_codex = [
        message("user", "<environment_context>x</environment_context>"),
        message("developer", "Rules."),
        message("user", "Fix", "it."),
        codex("response_item", type="custom_tool_call", name="patch", input="+a"),
        codex("response_item", type="function_call_output", output={"ok": True}),
        codex("response_item", type="local_shell_call", action={}),
        codex("event_msg", type="user_message"),
    ]
    Path("logs/deep").mkdir(parents=True)
    naive = claude("user", "No zone.", cwd=history.path, timestamp="2024-01-01T09:00:00")
    write_lines(
        "logs/a.jsonl", [*by_claude, [], naive, claude("user", "Aside.", cwd=tmp_path / "side")]
    )
    write_lines("logs/resumed.jsonl", by_claude[:2])
    for hour, name in enumerate("bcd"):
        lines = dated([header(name, history.path, forked_from_id="b"), *by_codex], hour)
        last = write_lines(f"logs/deep/{name}.jsonl", lines)
    last.rename(f"{last}.zst").write_bytes(zstandard.compress(json.dumps(naive).encode()))

    released = reading(history.path, env=using(release))
    assert len(released[0]) == 11
    assert reading(history.path, "1") == released
    assert reading(history.path)[0] != released[0]
