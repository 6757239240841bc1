"""A trial as a trajectory in Harbor's Agent Trajectory Interchange Format, version 1.7."""

from typing import Any

from outcome_bench.records import Conversation, Step, TrialRecord, Usage
from outcome_bench.store.manifest import Manifest
from outcome_bench.store.run_dir import file_stem


def trajectory(
    trial: TrialRecord, conversation: Conversation, manifest: Manifest
) -> dict[str, Any]:
    steps: list[dict[str, Any]] = [
        {"source": "system", "message": conversation.system},
        {"source": "user", "message": conversation.opening},
    ]
    for step in conversation.steps:
        steps.append(_agent_step(step))
        if step.notice:
            steps.append({"source": "user", "message": step.notice})
    totals = _metrics(trial.usage) | ({} if trial.cost is None else {"cost_usd": trial.cost})
    return {
        "schema_version": "ATIF-v1.7",
        "session_id": f"{manifest.fingerprint}-{file_stem(trial)}",
        "agent": {
            **_agent(manifest, trial.arm),
            "tool_definitions": [
                {"type": "function", "function": t.model_dump()} for t in conversation.tools
            ],
        },
        "steps": [{"step_id": number, **step} for number, step in enumerate(steps, 1)],
        "final_metrics": {f"total_{name}": value for name, value in totals.items()}
        | {"total_steps": len(steps)},
        "extra": trial.model_dump(
            mode="json", include={"task", "arm", "repeat", "status", "correct", "fields"}
        ),
    }


def _agent(manifest: Manifest, arm: str) -> dict[str, Any]:
    design, ours = manifest.design.for_arm(arm), manifest.versions.get("outcome-bench", ["unknown"])
    return {
        "name": design.agent or "outcome-bench",
        "version": (design.program or {}).get("version", "unknown") if design.agent else ours[0],
        "model_name": design.model.name,
    }


def _agent_step(step: Step) -> dict[str, Any]:
    reply = step.reply
    calls = [
        {
            "tool_call_id": call.id,
            "function_name": call.name,
            "arguments": {"unparsed": call.arguments} if call.parsed() is None else call.parsed(),
        }
        for call in reply.calls
    ]
    results = [
        {"source_call_id": call.id, "content": result.text} for call, result in step.exchanges
    ]
    optional = {
        "model_name": reply.model_id,
        "tool_calls": calls,
        "observation": results and {"results": results},
        "metrics": _metrics(reply.usage),
    }
    return {"source": "agent", "message": reply.text} | {k: v for k, v in optional.items() if v}


def _metrics(usage: Usage) -> dict[str, Any]:
    """In ATIF the prompt's tokens include the cached ones."""
    if usage.total is None:
        return {}
    cached = {} if usage.cache_read is None else {"cached_tokens": usage.cache_read}
    return {"prompt_tokens": usage.prompt, "completion_tokens": usage.output, **cached}
