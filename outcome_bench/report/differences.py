"""What a report opens with: what each arm has that another lacks, and what they all have."""

from collections import defaultdict
from collections.abc import Iterator

from outcome_bench.analysis.results import ArmSummary, Report
from outcome_bench.records import AttachmentSpec

TITLE = "What differs between the arms"
_ALWAYS_SAID = ("agent", "model", "effort")
_COMES_WITH = {"agent file": "agent", "tools": "agent", "price": "model", "key in": "model"}


def differences(report: Report) -> Iterator[str]:
    """A line for each set-up, with the first claim and the control first. Then what they share."""
    arms, control = report.arms, report.arm(report.control)
    names = dict.fromkeys(name for arm in arms for name in arm.settings)
    varied = [name for name in names if len({arm.settings.get(name) for arm in arms}) > 1]
    said = [name for name in varied if _COMES_WITH.get(name) not in varied]
    shared = set.intersection(*(set(_held(arm)) for arm in arms))
    first, *rest = sorted(
        (a for a in arms if a is not control), key=lambda a: a.arm in report.checks
    )
    alike = defaultdict(list)
    for arm in (first, control, *rest) if varied or control.attachments is not None else ():
        is_unknown = arm.attachments is None and arm.arm
        alike[is_unknown, *_held(arm), *map(arm.settings.get, varied)].append(arm)
    for group in alike.values():
        arm = group[0]
        own = [_named(report, a, arm.arm) for h, a in _held(arm).items() if h not in shared]
        own += [_settings(arm, said)]
        parts = ["the same set-up"] * (len(group) > 1) + list(filter(None, own))
        who = " and ".join(each.arm + " (the control)" * (each is control) for each in group)
        yield f"{who}: {'; '.join(parts) or 'nothing added'}."
    common = [_named(report, each) for held, each in _held(control).items() if held in shared]
    common += [_settings(control, [name for name in _ALWAYS_SAID if name not in varied])]
    if any(common):
        yield f"{'Both' if len(arms) == 2 else 'All'} have: {'; '.join(filter(None, common))}."


def additions(arm: ArmSummary, control: ArmSummary) -> list[str]:
    """The names of the attachments that an arm adds to its control, if nothing else differs."""
    ours, theirs = _held(arm), _held(control)
    is_more = arm.settings == control.settings and theirs.keys() < ours.keys()
    return [each.name for held, each in ours.items() if is_more and held not in theirs]


def _held(arm: ArmSummary) -> dict[str, AttachmentSpec]:
    return {each.sha256: each for each in arm.attachments or ()}


def _settings(arm: ArmSummary, names: list[str]) -> str:
    return ", ".join(f"{name} {arm.settings[name]}" for name in names if name in arm.settings)


def _named(report: Report, attachment: AttachmentSpec, arm: str = "") -> str:
    """With a version, where the words alone would not tell it from another."""
    name, words = attachment.name, attachment.description
    others = (each for other in report.arms for each in other.attachments or ())
    if any(each.name == name and each.sha256 != attachment.sha256 for each in others):
        words += f", version {attachment.sha256[:7]}"
    return words if name == arm else f"{name} ({words})"
