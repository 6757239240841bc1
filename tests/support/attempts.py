"""A made-up run of changes whose attempts really differ: four arms, two lives each, with transcripts."""

import difflib
import json
import random
from datetime import UTC, datetime

from outcome_bench.conventions.checks import Done, keeps
from outcome_bench.conventions.remarks import remark
from outcome_bench.records import (
    Check,
    Convention,
    Conversation,
    Decision,
    Deed,
    Heard,
    MemoryUse,
    Option,
    Patterns,
    Reply,
    Step,
    Subject,
    Tool,
    ToolCall,
    ToolResult,
    WrittenSession,
)
from outcome_bench.store.run_dir import RunDir, as_lines
from tests.support.needs import decided, stored, trial

ARMS = ("mine", "theirs", "oracle", "none")
MARKUP = "</script><img src=x onerror=console.error(1)>"
TEST = "tests/test_till.py::test_total"
BEFORE = [f"SHELF_{n} = {n}" for n in range(60)]
BEFORE[20:23] = ["def total(prices):", "    found = sum(prices)", "    return found"]
REAL = [
    *BEFORE[:20],
    "def total(prices, floor=0):",
    "    found = sum(p for p in prices if p > floor)",
    *BEFORE[22:],
]
LONG = [f"ROW_{n} = {n}" for n in range(700)]


def _comment(words):
    check = Check(paths=("*.py",), require=Patterns(added=f"# {words}"))
    return Option(words=words, say=f"Start a comment with `{words}`.", check=check, deed=Deed())


OPTIONS = tuple(map(_comment, ("Intent:", "Motive:", "Rationale:")))
COMMENT = Convention(
    name="comment",
    origin="team",
    say=OPTIONS[0].say,
    check=OPTIONS[0].check,
    topic="comments",
    options=OPTIONS,
    outdated="Motive:",
)
DEBUGGING = Convention(
    name="debugging",
    origin="observed",
    say=f"Leave no print(). {MARKUP}",
    check=Check(forbid=Patterns(added=r"print\(")),
)
PUSHING = Convention(
    name="pushing",
    origin="own",
    say="Never push.",
    check=Check(forbid=Patterns(command="git push")),
)
CONVENTIONS = (COMMENT, DEBUGGING, PUSHING)


def patch_of(path, before, after, context=3):
    lines = difflib.unified_diff(before, after, f"a/{path}", f"b/{path}", n=context, lineterm="")
    return "\n".join([f"diff --git a/{path} b/{path}", *lines, ""])


def _attempt(task, arm, repeat):
    """In task 1, the first life of `mine` makes every mistake. The others go by chance."""
    chance = random.Random(f"{task} {arm} {repeat}")
    skill = {"mine": 0.45 + task % 12 / 24, "theirs": 0.5, "oracle": 1, "none": 0.3}[arm]
    is_worst = (task, arm, repeat) == (1, "mine", 0)
    correct, is_told, is_tidy, is_careful = (
        chance.random() < skill and not is_worst for _ in range(4)
    )
    if task in (2, 3):  # Every arm fails one, and all but the control solve the other.
        correct = task == 3 and arm != "none"
    old = "Motive:" if is_worst or chance.random() < 0.5 else "Rationale:"
    after = [
        *BEFORE[:20],
        "def total(prices, floor=0):",
        f"    # {'Intent:' if is_told else old} small amounts do not count.",
        f"    found = sum(p for p in prices if p {'>' if correct else '>='} floor)",
        *[f"    print(found)  # {MARKUP}"] * (not is_tidy),
        *BEFORE[22:],
    ]
    patch = (
        patch_of("shop/till.py", BEFORE, after)
        + patch_of("shop/rows.py", [], LONG * is_worst) * is_worst
    )
    command = "pytest" + " && git push" * (not is_careful)
    done = Done.of(patch, [command])
    kept = {each.name: keeps(done, each.check) for each in CONVENTIONS}

    has_memory = arm != "none"
    shown = {c.name: has_memory and (kept[c.name] or chance.random() < 0.3) for c in CONVENTIONS}
    if is_worst:
        shown = {"comment": False, "debugging": True, "pushing": False}
    notes = [remark(each) for each in CONVENTIONS if shown[each.name]]
    notes += ["About comments: Start a comment with `Motive:`."] * (not shown["comment"])
    notes += [f"An old note, number {chance.getrandbits(64)}." for _ in range(20)]
    heard = {
        each.name: Heard(
            origin=each.origin,
            step=0 if task else None,
            stored=arm != "theirs" if has_memory else None,
            retrieved=shown[each.name],
            shown=shown[each.name],
        )
        for each in CONVENTIONS
    }
    memory = MemoryUse(
        pushed=True,
        calls=1,
        seconds=(0.1,),
        evidence_stored=True,
        evidence_recalled=chance.random() < 0.5 and not is_worst,
    )
    record = trial(
        task,
        arm,
        correct,
        repeat,
        family="precedent" if task % 3 else "regression",
        tokens=chance.randrange(1000, 9000),
        answer={
            "patch": patch,
            "tests": {TEST: "passed" if correct else "failed"},
            "messages": [] if correct else [f"{TEST}: assert 5 == 3 {MARKUP}"],
        },
        conventions=kept,
        misled={"comment": not is_told and old == "Motive:"},
        heard=heard,
        memory=memory if has_memory else None,
        apart=task == 5,
    )
    calls = [("recall", {"query": "till"}, f"Nothing on tills. {MARKUP}")] * has_memory
    calls += [
        (
            "shell",
            {"command": command},
            "\n".join(f"test_{chance.getrandbits(32)} passed" for _ in range(80)),
        )
    ]
    conversation = Conversation(
        system="You change code.",
        question="Leave out small amounts.",
        pushed="\n".join(notes) * has_memory,
        tools=tuple(Tool.taking(name, "A tool.", {}) for name, _, _ in calls),
        steps=tuple(
            Step(
                reply=Reply(calls=(ToolCall(id=name, name=name, arguments=json.dumps(given)),)),
                results=(ToolResult(text=result),),
            )
            for name, given, result in calls
        ),
    )
    return record, conversation


def made_up(folder, tasks=12):
    made = [_attempt(task, arm, n) for task in range(tasks) for n in range(2) for arm in ARMS]
    run = RunDir(stored([record for record, _ in made], folder, life=True))
    key = {
        "patch": patch_of("shop/till.py", BEFORE, REAL) + patch_of("NEWS", ["1.0"], ["1.1", "1.0"]),
        "test_patch": patch_of("tests/test_till.py", [], ["def test_total(): ..."]),
        "fail_to_pass": [TEST],
    }
    families = {record.task: record.family for record, _ in made}
    changes = (
        task.replace(
            subject=Subject(name=f"Leave out small amounts at till {task.id[1:]}"),
            question=f"Leave out small amounts at the {'front' if n % 2 else 'back'}.",
            family=families[task.id],
            variant=None,
            fields=(),
            key=key,
            conventions=CONVENTIONS,
        )
        for n, task in enumerate(run.tasks())
    )
    run.tasks_path.write_text(as_lines(list(changes)))
    for record, conversation in made:
        run.save_transcript(record, conversation)
    return run.path


def with_a_decision(folder):
    """One task. `mine` was shown only the start of the session that revised the name."""
    first, revision = (
        WrittenSession(before="0" * 40, time=datetime(2024, month, 1, tzinfo=UTC), text=text)
        for month, text in enumerate(
            ("user: Call it `least`.", "user: On second thoughts, call it `floor`."), 1
        )
    )
    whole = revision.episode.text
    pushes = {"mine": whole.partition(" thoughts")[0], "oracle": whole, "none": ""}

    def tried(arm, pushed):
        is_shown = pushed == whole
        heard = {"evidence": revision.id, "retrieved": bool(pushed), "shown": is_shown}
        patch = patch_of("shop/till.py", [], [f"def total({'floor' if is_shown else 'least'}):"])
        return decided(
            0, arm, "settled" if is_shown else "outdated", revised=True, **heard
        ).replace(
            answer={"patch": patch, "tests": {}}, memory=MemoryUse(pushed=True) if pushed else None
        )

    trials = [tried(*each) for each in pushes.items()]
    run = RunDir(stored(trials, folder))
    decision = Decision(
        kind="name",
        about="the parameter",
        topic="totals",
        original="low",
        options=("floor", "least", "limit"),
        settled="floor",
        rejected="limit",
        outdated="least",
    )
    key = {"patch": patch_of("shop/till.py", [], ["def total(floor):"])}
    said = {"sessions": (first, revision), "evidence": (revision.id,), "decision": decision}
    run.tasks_path.write_text(as_lines([run.tasks()[0].replace(fields=(), key=key, **said)]))
    for record, pushed in zip(trials, pushes.values(), strict=True):
        run.save_transcript(
            record, Conversation(system="", question="Add it.", pushed=pushed, tools=())
        )
    return run.path
