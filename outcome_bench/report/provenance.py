"""Where a run came from, and how to make it again."""

import re
import shlex
from collections.abc import Iterable, Iterator

from outcome_bench.analysis.results import Report, Reproduction
from outcome_bench.records import RULES, Design
from outcome_bench.report import wording
from outcome_bench.store.manifest import Manifest

_PRIVATE = re.compile(r"(?<=[ ='])(URL|STORE|TRANSCRIPTS)\b")
_RULES_FLAG = re.compile(r" --rules[ =]\d+")
"""An earlier release took it, and may have stored it."""


def setting(design: Design) -> list[str]:
    """What a reader must know of a run, beside its arms, to place a picture of it."""
    return [
        ", ".join(corpus.name for corpus in design.corpora) or design.suite,
        *["a script, not a model"] * any(model.traits.is_script for model in design.arm_models),
        *["no git history in the workspace"] * (design.history == "none"),
    ]


def reproduction(manifest: Manifest) -> Reproduction:
    design, typed = manifest.design, manifest.typed
    command = _RULES_FLAG.sub("", shlex.join(typed.command if typed else manifest.command))

    def advice() -> Iterator[str]:
        if typed:
            yield f"Run it in {typed.folder}. Add --out DIR to run it anew, and not find the finished run."
        else:
            yield "Run it in a folder that holds any file or repository that it names."
            if private := sorted(set(_PRIVATE.findall(command))):
                yield f"Put your own in place of {' and '.join(private)}, which are not published."
            if any(model.hosted for model in design.models):
                yield "Add a cap with --max-cost."
        if design.rules != RULES and design.corpora and not design.task_file:
            yield (
                "An earlier release mined its tasks, and this one mines others. For the same ones, "
                "add --tasks with this run's tasks.jsonl, if that has their text."
            )

    return Reproduction(command=command, advice=" ".join(advice()))


def provenance(report: Report, manifest: Manifest) -> Iterator[tuple[str, str]]:
    design, registration = manifest.design, manifest.design.registration
    yield "command", reproduction(manifest).command
    yield "fingerprint", manifest.fingerprint
    if manifest.starts:
        yield "started", f"{manifest.starts[0].at:%Y-%m-%d %H:%M} UTC"
    for corpus in design.corpora:
        yield f"corpus {corpus.name}", corpus.commit
    yield "tasks", f"{manifest.tasks}, sha256 {manifest.tasks_sha256}"
    of_arms = [design.for_arm(arm.name) for arm in design.arms]
    tools = _each("the agent's own" if each.program else each.tools for each in of_arms)
    turns = _each(str(each.limits.turns) for each in of_arms)
    yield (
        "setting",
        f"{design.sandbox} sandbox, {tools} tools, {design.history} history, at most {turns} turns",
    )
    if life := design.life:
        source = "history and experience" if life.with_history else "experience"
        yield "memory from", f"{source}, with the feedback {life.feedback}"
    if agents := [each for each in of_arms if each.agent]:
        yield "agent", _each(f"{a.agent} {(a.program or {}).get('version', '')}" for a in agents)
    if design.judge:
        yield "judge", ", ".join(model.name for model in design.judge.models)
    yield "primary metric", wording.metric_name(registration.primary)
    if registration.margin:
        yield (
            "margin",
            f"{wording.change(registration.primary, registration.margin, sign='')} "
            f"{wording.unit(registration.primary)}",
        )
    if registration.looks:
        yield "planned looks", f"{registration.looks}, with O'Brien and Fleming's bounds"
    yield "model that answered", ", ".join(report.model_ids) or "not reported"
    for part, versions in manifest.versions.items():
        yield part, ", then ".join(versions)


def _each(values: Iterable[str]) -> str:
    return " or ".join(dict.fromkeys(map(str.strip, values)))
