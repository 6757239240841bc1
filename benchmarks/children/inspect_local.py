"""The same trials in Inspect AI, with its local sandbox and its mock model."""

import sys
from typing import Any

from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.scorer import match
from inspect_ai.solver import generate, use_tools
from inspect_ai.tool import tool
from inspect_ai.util import sandbox

workspace, file, trials, jobs = sys.argv[1:]


def read_file() -> Any:
    async def execute(path: str) -> str:
        """Read a file.

        Args:
            path: Which one.
        """
        done = await sandbox().exec(["git", "cat-file", "blob", f"HEAD:{path}"], cwd=workspace)
        assert done.success
        return str(done.stdout)

    return execute


def reply(messages: list[Any], *_: object) -> Any:
    if sum(message.role == "tool" for message in messages) < 3:
        output = ModelOutput.for_tool_call("mock", "read_file", {"path": file})
    else:
        output = ModelOutput.from_content("mock", "0000000")
    output.usage = ModelUsage(input_tokens=1000, output_tokens=20, total_tokens=1020)
    return output


task = Task(
    dataset=[Sample(input="Which commit?", target="0000000") for _ in range(int(trials))],
    solver=[use_tools(tool(read_file)()), generate()],
    scorer=match(),
    sandbox="local",
)
model = get_model("mockllm/model", custom_outputs=reply)
(log,) = eval(task, model=model, max_samples=int(jobs), display="none")
assert log.status == "success"
assert log.results.completed_samples == int(trials)
