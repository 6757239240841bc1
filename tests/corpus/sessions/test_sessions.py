import re
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
import zstandard

from outcome_bench.corpus.sessions.folder import read_sessions
from outcome_bench.errors import InputError
from tests.support.arms import asking, bare_arm
from tests.support.command import write_lines
from tests.support.transcripts import NOON, attached, claude, codex, dated, header, message, queue

ASKED = [claude("user", "Why is it slow?"), claude("assistant", "Let me look.")]
FIRST = "user: Why is it slow?\nassistant: Let me look."
FIXED = [message("user", "Fix it."), message("assistant", "Fixed.")]
FIX = "user: Fix it.\nassistant: Fixed."


def read(*files, repository="/src/shop"):
    """Later files get names that sort earlier, so that no result can rest on the names."""
    Path("logs").mkdir(exist_ok=True)
    for number, lines in enumerate(files):
        write_lines(f"logs/{9 - number}.jsonl", lines)
    return read_sessions(Path("logs"), Path(repository))


def told(sessions):
    return [episode.message for episode in sessions.episodes(None, NOON + timedelta(1))]


def test_both_formats_are_read_and_what_is_passed_over_is_counted():
    Path("logs/deep").mkdir(parents=True)
    write_lines(
        "logs/a.jsonl",
        [
            {"type": "summary"},
            claude("user", "Why is it slow?", cwd="/src/shop/api"),
            claude("assistant", [{"type": "text", "text": "Let me look."}]),
            claude("assistant", [{"type": "tool_use", "name": "Bash", "input": {"command": "ls"}}]),
            claude(
                "user", [{"type": "tool_result", "content": [{"type": "text", "text": "a.py"}]}]
            ),
            claude("user", "Elsewhere.", cwd="/src/shopping"),
            ["not an object"],
        ],
    )
    write_lines(
        "logs/deep/b.jsonl",
        [
            codex("session_meta", cwd="/src/shop"),
            codex("response_item", type="message", role="developer", content=[{"text": "Rules."}]),
            codex("response_item", type="message", role="user", content=[{"text": "Fix it."}]),
            codex("event_msg", type="user_message", message="Fix it."),
            codex("response_item", type="function_call", name="shell", arguments="{}"),
            codex("response_item", type="function_call_output", output="done"),
        ],
    )
    sessions = read_sessions(Path("logs"), Path("/src/shop"))
    assert [(e.message, e.detail) for e in sessions.episodes(None, NOON + timedelta(1))] == [
        (
            "user: Why is it slow?\nassistant: Let me look.",
            'call: Bash {"command": "ls"}\nresult: a.py',
        ),
        ("user: Fix it.", "call: shell {}\nresult: done"),
    ]
    causes = (
        "of type summary",
        "of type event_msg",
        "of type message",
        "of another repository",
        "unreadable",
    )
    assert sessions.skipped == dict.fromkeys(causes, 1)
    with pytest.raises(InputError, match=r"folders seen: /src/shop.*--transcripts-cwd"):
        read_sessions(Path("logs"), Path("/elsewhere"))


def test_sessions_are_merged_with_commits_in_time_and_cut_at_the_checkpoint(sample, provider):
    cut = datetime.fromtimestamp(int(sample.git("log", "-1", "--format=%ct", "HEAD~2")), UTC)
    hour = timedelta(hours=1)
    Path("logs").mkdir()
    said = [("user", "Asked before.", cut - hour), ("assistant", "Answered after.", cut + hour)]
    write_lines("logs/a.jsonl", [claude(*line, cwd=sample.path) for line in said])
    _, answers = asking(sample, provider, bare_arm(), "2020", rev="HEAD~2", transcripts="logs")
    assert re.findall(r"(?m)^(\w+) \w{7} \(", answers[0][0])[-3:] == ["commit", "session", "commit"]
    assert "Asked before." in answers[0][0]
    assert "Answered after." not in answers[0][0]


@pytest.mark.parametrize(
    "line",
    [
        claude("user", "The body of a skill.", isMeta=True),
        claude("user", "What came before, in short.", isCompactSummary=True),
        claude("user", "This session is being continued from a previous conversation."),
        claude("user", "<command-name>/model</command-name>\n <command-args>x</command-args>"),
        claude("user", "<command-message>init</command-message><command-name>/init</command-name>"),
        claude("user", "/compact keep the plan"),
        claude("user", "<local-command-stdout>Set the model</local-command-stdout>"),
        claude("user", "<bash-input>ls</bash-input>"),
        claude("user", "<bash-stdout>a.py</bash-stdout><bash-stderr></bash-stderr>"),
        claude("user", [{"type": "text", "text": "[Request interrupted by user for tool use]"}]),
        claude("user", "<task-notification>\n<status>done</status>\n</task-notification>"),
        claude("user", "The build ended.", origin={"kind": "task-notification"}),
        claude("user", "Search the tree.", isSidechain=True),
        claude("assistant", "I searched it.", isSidechain=True),
        claude("assistant", "API Error: 500", isApiErrorMessage=True),
        claude("assistant", "", message={"model": "<synthetic>", "content": "No response."}),
        attached("The build ended.", commandMode="task-notification"),
        attached("From another agent.", origin={"kind": "peer"}),
        queue("enqueue", "/model"),
    ],
)
def test_what_claude_code_writes_itself_starts_no_episode_and_is_counted(line):
    sessions = read(dated([*ASKED, line, claude("assistant", "Found it.")]))
    assert told(sessions) == [f"{FIRST}\nassistant: Found it."]
    assert sessions.skipped.total() == 1


def test_a_prompt_of_several_blocks_is_one_and_keeps_only_what_was_typed():
    texts = ("<ide_opened_file>a.py</ide_opened_file>", "/tmp is full.", "<div>Why?</div>")
    blocks = [{"type": "text", "text": text} for text in texts]
    reminded = claude("user", "<system-reminder>Plan.</system-reminder>\nWhat is <bash-input>?")
    assert told(read(dated([claude("user", blocks), reminded]))) == [
        "user: /tmp is full.\n<div>Why?</div>",
        "user: What is <bash-input>?",
    ]


@pytest.mark.parametrize(
    "lines",
    [
        [attached("Add a test.")],
        [attached([{"type": "text", "text": "Add a test."}])],
        [queue("enqueue", "Add a test."), queue("remove")],
        [queue("enqueue", "Add a test."), queue("remove"), attached("Add a test.")],
        [queue("enqueue", "Add a test."), attached("Add a test."), queue("remove")],
        [queue("enqueue", "Add\ta test."), queue("dequeue"), claude("user", "Add a test.")],
        [queue("enqueue", "Add a test."), attached("Add a test."), claude("user", "Add a test.")],
        [queue("enqueue", "Add a tset."), queue("popAll"), claude("user", "Add a test.")],
    ],
)
def test_a_queued_prompt_counts_once(lines):
    sessions = read(dated([*ASKED, *lines, claude("assistant", "Added.")]))
    assert told(sessions) == [FIRST, "user: Add a test.\nassistant: Added."]


def test_the_same_words_queued_twice_count_twice():
    turn = [queue("enqueue", "Go on."), attached("Go on."), queue("remove"), ASKED[1]]
    assert (
        told(read(dated(ASKED + turn + turn)))[1:] == ["user: Go on.\nassistant: Let me look."] * 2
    )


@pytest.mark.parametrize(
    "texts",
    [
        ["<environment_context>\n<cwd>/src/shop</cwd>\n</environment_context>"],
        ["<user_instructions>Use tabs.</user_instructions>"],
        ["# AGENTS.md instructions for /src/shop\n\nUse tabs.", "<skill>Deploy.</skill>"],
        ["<turn_aborted>Stopped.</turn_aborted>"],
        ["<user_shell_command>ls</user_shell_command>"],
        ["<subagent_notification>{}</subagent_notification>"],
        ['<codex_internal_context source="goal">Go on.</codex_internal_context>'],
        ["Another language model started to solve this problem, and left this."],
    ],
)
def test_what_codex_injects_starts_no_episode_and_is_counted(texts):
    injected = message("user", *texts)
    sessions = read(dated([header("a"), injected, FIXED[0], injected, FIXED[1]]))
    assert (told(sessions), sessions.skipped) == ([FIX], {"written by the client": 2})


def test_a_subagent_of_codex_starts_no_episode():
    child = [header("b", source={"subagent": "review"}), header("a"), message("user", "Review.")]
    sessions = read(dated([header("a"), *FIXED]), dated(child, 1))
    assert (told(sessions), sessions.skipped) == ([FIX], {"of a subagent": 1})


def test_the_tools_that_are_built_into_codex_are_calls():
    call = codex("response_item", type="local_shell_call", action={"command": ["ls"]})
    (episode,) = read([header("a"), *FIXED, call]).episodes(None, NOON + timedelta(1))
    assert episode.detail == 'call: local_shell {"command": ["ls"]}'


@pytest.mark.parametrize(
    "headers", [[header("b", forked_from_id="a")], [header("b"), header("a")], [header("a")]]
)
def test_a_fork_of_codex_adds_only_what_is_new_and_the_past_keeps_its_time(headers):
    parent = dated([header("a"), *FIXED, message("user", "Ship it.")])
    fork = dated([*headers, *FIXED, message("user", "Undo it."), *FIXED], 1)
    sessions = read(parent, fork)
    assert told(sessions) == [FIX, "user: Ship it.", "user: Undo it.", FIX]
    assert sessions.episodes(None, NOON + timedelta(minutes=1))[0].message == FIX


def test_forks_of_a_lost_parent_and_forks_of_forks_hold_their_past_once():
    forks = [
        dated([header(name, forked_from_id=parent), *FIXED, message("user", name)], hour)
        for hour, (name, parent) in enumerate(["ba", "ca", "dc"])
    ]
    assert told(read(*forks)) == [FIX, "user: b", "user: c", "user: d"]


def test_a_fork_that_answers_a_prompt_anew_keeps_the_prompt():
    fork = [header("b", forked_from_id="a"), FIXED[0], message("assistant", "No.")]
    sessions = read(dated([header("a"), *FIXED]), dated(fork, 1))
    assert told(sessions) == [FIX, "user: Fix it.\nassistant: No."]


def test_unrelated_sessions_may_say_the_same():
    files = [[header("a"), *FIXED], [header("b"), *FIXED], ASKED, ASKED]
    sessions = read(*(dated(lines, hour) for hour, lines in enumerate(files)))
    assert told(sessions) == [FIX, FIX, FIRST, FIRST]


@pytest.mark.parametrize(
    "copy",
    [
        lambda lines: lines,
        lambda lines: lines[1:],
        lambda lines: dated(lines, 1),
        lambda lines: [line | {"uuid": f"new-{line['uuid']}"} for line in lines],
        lambda lines: dated(
            [line | {"uuid": "new", "forkedFrom": {"messageUuid": line["uuid"]}} for line in lines],
            1,
        ),
    ],
)
def test_claude_code_resumed_in_mid_exchange_is_one_conversation(copy):
    first = dated([line | {"uuid": str(number)} for number, line in enumerate(ASKED)])
    rest = dated([claude("assistant", "Found it."), claude("user", "Thanks.")], 2)
    assert told(read(first, copy(first) + rest)) == [
        f"{FIRST}\nassistant: Found it.",
        "user: Thanks.",
    ]


def test_compressed_files_are_read_and_every_file_that_is_not_is_counted():
    Path("logs").mkdir()
    rows = write_lines("plain", dated([header("a"), *FIXED])).read_bytes().splitlines(True)
    Path("logs/frames.jsonl.zst").write_bytes(b"".join(map(zstandard.compress, rows)))
    Path("logs/cut.jsonl.zst").write_bytes(zstandard.compress(b"".join(rows))[:-9])
    Path("logs/noise.jsonl.zst").write_text("no frame")
    Path("logs/dangling.jsonl").symlink_to("nowhere")
    Path("logs/old.jsonl.gz").touch()
    Path("logs/folder.jsonl").mkdir()
    Path("logs/loop").symlink_to(".")
    sessions = read()
    assert told(sessions) == [FIX]
    assert sessions.skipped == {
        "empty, damaged or closed file(s)": 3,
        "file(s) not named .jsonl or .jsonl.zst": 1,
        "linked or closed folder(s)": 1,
    }
    Path("logs/frames.jsonl.zst").unlink()
    with pytest.raises(InputError, match="3 empty, damaged"):
        read()


def test_no_line_is_too_odd_to_count():
    odd = [
        claude("user", "Long ago.", timestamp="0001-01-01T00:00:00+09:00"),
        claude("user", [{"type": "text", "text": 7}]),
        claude("user", "Nowhere.", cwd="/a\0b"),
    ]
    sessions = read(ASKED + odd)
    assert told(sessions) == [FIRST]
    assert sessions.skipped == {"unreadable": 2, "of another repository": 1}


def test_work_in_every_worktree_is_included_whichever_is_named(history, tmp_path):
    history.git("worktree", "add", "-q", tmp_path / "side")
    history.git("clone", "-q", ".", tmp_path / "clone")
    (tmp_path / "link").symlink_to("side")
    places = ("repo", "side/api", "link", "clone", "sideways")
    lines = dated([claude("user", place, cwd=tmp_path / place) for place in places])
    for named in ("repo", "side"):
        sessions = read(lines, repository=tmp_path / named)
        assert told(sessions) == ["user: repo", "user: side/api", "user: link"]
    (tmp_path / "side/api").mkdir()
    assert told(read(lines, repository=tmp_path / "side/api")) == ["user: side/api"]


def test_a_removed_worktree_is_known_by_the_commit_that_codex_recorded(history, tmp_path):
    files = [
        [header(name, tmp_path / name, git={"commit_hash": commit}), message("user", name)]
        for name, commit in (("ours", history.head), ("theirs", "f" * 40))
    ]
    assert told(read(*files, repository=history.path)) == ["user: ours"]
