"""An ablation of a file in which one section is all that the model needs."""

from pathlib import Path

from tests.support.attachments import write
from tests.support.command import run, write_lines
from tests.support.provider import chat

FILES = {
    "project/CLAUDE.md": (
        "# Shop\n\n## Tone\nBe brief.\n\n## Till <b>&|\nSee @docs/till.md first.\n\n## Door\nShut it.\n"
    ),
    "project/docs/till.md": "The till opens to the left.\n",
}
TASKS = 18


def knows_if_told(request):
    is_told = "opens to the left" in request["messages"][0]["content"]
    return chat("answer", {"side": "west" if is_told else "east"})


def ablated(history, provider, **more):
    """Its task file has as many tasks again, which it leaves."""
    if not Path("tasks.jsonl").exists():
        write(FILES)
        asked = {"checkpoint": history.head, "key": {"side": "west"}}
        asked |= {"choices": {"side": ["west", "east"]}}
        write_lines(
            "tasks.jsonl",
            [asked | {"id": f"t{n}", "question": f"Which side, {n}?"} for n in range(2 * TASKS)],
        )
    usual = {"arms": "project/CLAUDE.md", "tasks": "tasks.jsonl", "limit": TASKS, "repeats": 1}
    return run(history, provider, **usual | {"ablate": True} | more)
