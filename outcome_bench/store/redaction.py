"""A run as it may be published: no quoted text unless asked for, and nothing of this machine."""

import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import TypeVar

from pydantic import JsonValue

from outcome_bench.base.files import cache
from outcome_bench.base.record import digest
from outcome_bench.records import (
    AnswerField,
    ArmSpec,
    Check,
    Convention,
    Conversation,
    Decision,
    Design,
    ModelSpec,
    Subject,
    Task,
    TrialRecord,
)
from outcome_bench.records.ablation import Ablation
from outcome_bench.records.providers import without_path
from outcome_bench.store.manifest import Manifest

_Part = TypeVar("_Part", Design, ArmSpec)
HASHED = "sha256:"
_PLAIN = {
    "commit": r"[0-9a-f]{7,64}",
    "value": r"[-+]?[\d.]{1,20}(e[-+]?\d+)?|true|false|none|null",
    "reference": r"#\d+|(RFC|PEP|CVE)[\d -]+",
}


def is_hashed(value: JsonValue) -> bool:
    return any(map(is_hashed, value)) if isinstance(value, list) else str(value).startswith(HASHED)


def public_manifest(manifest: Manifest, *, with_text: bool = False) -> Manifest:
    # Two addresses must stay two, or their arms would read as one set-up.
    urls = dict.fromkeys(filter(None, (model.base_url for model in manifest.design.arm_models)))
    numbered = {url: f"URL {n}" for n, url in enumerate(urls, 1) if n > 1}

    def public_model(model: ModelSpec) -> ModelSpec:
        url = model.base_url and numbered.get(model.base_url, "URL")
        return model.replace(name=_without_folders(without_path(model.name)), base_url=url)

    def public(part: _Part) -> _Part:
        if part.program and not with_text:
            part = part.replace(program=_public_program(part.program))
        return part.replace(model=part.model and public_model(part.model))

    design = public(manifest.design)
    if design.ablation and not with_text:
        design = design.replace(ablation=_public_ablation(design.ablation))
    judge = design.judge and design.judge.replace(
        models=tuple(map(public_model, design.judge.models))
    )
    starts = (
        s.replace(versions={k: _without_folders(v) for k, v in s.versions.items()})
        for s in manifest.starts
    )
    return manifest.replace(
        design=design.replace(arms=tuple(map(public, design.arms)), judge=judge),
        starts=tuple(starts),
        command=tuple(map(_without_folders, manifest.command)),
        typed=None,
        identity={},
        rev=None,
        repositories={},
    )


def _public_ablation(ablation: Ablation) -> Ablation:
    """A heading quotes the file. A skill's name is in every trial's `uses` anyway."""
    sections = (
        each if each.part else each.replace(name=f"{ablation.noun} {number}")
        for number, each in enumerate(ablation.sections, 1)
    )
    return ablation.replace(sections=tuple(sections))


def _public_program(program: dict[str, JsonValue]) -> dict[str, JsonValue]:
    """Without the text of the files in its image, which may be the user's own source."""
    install = program.get("install")
    if not (isinstance(install, dict) and isinstance(files := install.get("files"), dict)):
        return program
    hashed: JsonValue = {path: _hash(text) for path, text in files.items()}
    return program | {"install": install | {"files": hashed}}


def public_task(task: Task) -> Task:
    return task.replace(
        question=_hash(task.question),
        subject=Subject(name=_hash(task.subject.name), kind=task.subject.kind),
        key=_public_fields(task, task.key),
        superseded={
            name: tuple(_public_fields(task, {name: old})[name] for old in olds)
            for name, olds in task.superseded.items()
        },
        proof=(),
        recorded_in=None,
        sessions=None,
        conventions=task.conventions and tuple(map(_public_convention, task.conventions)),
        decision=task.decision and _public_decision(task.decision),
    )


def _public_decision(decision: Decision) -> Decision:
    texts = decision.model_dump(exclude={"kind", "options"}, exclude_none=True)
    hashed = {name: _hash(text) for name, text in texts.items()}
    return decision.replace(**hashed, options=tuple(map(_hash, decision.options)))


def _public_convention(convention: Convention) -> Convention:
    """Its words and its checks may name the repository's files."""
    return convention.replace(say=_hash(convention.say), check=Check(), breach=None, options=())


def public_trial(trial: TrialRecord, task: Task, *, with_text: bool) -> TrialRecord:
    return trial.replace(
        answer=trial.answer
        if with_text or trial.answer is None
        else _public_fields(task, trial.answer),
        memory=trial.memory and trial.memory.replace(first_error=None),
        model=trial.model and _without_folders(trial.model),
        model_ids=tuple(map(_without_folders, trial.model_ids)),
        fault=trial.fault and "a fault",  # What a provider says may name an address or an account.
    )


def public_conversation(conversation: Conversation) -> Conversation:
    """Without the provider's own form of each reply."""
    steps = (s.replace(reply=s.reply.replace(native=(), model_id=None)) for s in conversation.steps)
    return conversation.replace(steps=tuple(steps))


def without_local_folders(json_text: str, repositories: Iterable[str]) -> str:
    folders = {*repositories, str(cache()), str(Path.cwd()), str(Path.home())} - {"/"}
    for folder in sorted(folders, key=len, reverse=True):
        json_text = json_text.replace(json.dumps(folder, ensure_ascii=False)[1:-1], "[folder]")
    return json_text


def _public_fields(task: Task, values: dict[str, JsonValue]) -> dict[str, JsonValue]:
    """A string stays only if it cannot be a quotation, a path or a secret."""

    def public(field: AnswerField, value: JsonValue) -> JsonValue:
        if isinstance(value, list):
            return [public(field, each) for each in value]
        plain = _PLAIN.get(field.kind)
        if (
            value is None
            or value in field.choices
            or (plain and re.fullmatch(plain, str(value), re.I))
        ):
            return value
        return _hash(value)

    return {f.name: public(f, values[f.name]) for f in task.fields if f.name in values}


def _hash(value: JsonValue) -> str:
    return HASHED + digest(value)


def _without_folders(text: str) -> str:
    """A server may name its model by an absolute path."""
    return re.sub(r"(?:^|(?<=\s)|(?<=\w/))/(?:[^/]+/)+", "", text)
