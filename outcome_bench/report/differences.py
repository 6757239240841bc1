"""What a report opens with: what each arm has that another lacks, and what they all have."""

from collections import defaultdict
from collections.abc import Iterator

from outcome_bench.analysis.results import ArmSummary, Report
from outcome_bench.records import AttachmentSpec
from outcome_bench.report import ablation

TITLE = "What differs between the arms"
_ALWAYS_SAID = ("agent", "model", "effort")
_COMES_WITH = {"agent file": "agent", "tools": "agent", "price": "model", "key in": "model"}


def differences(report: Report) -> Iterator[str]:
    """A line for each set-up, with the first claim and the control first. Then what they share."""
    arms, control = report.arms, report.arm(report.control)
    names = dict.fromkeys(name for arm in arms for name in arm.settings)
    varied = [name for name in names if len({arm.settings.get(name) for arm in arms}) > 1]
    is_table = control.attachments is None  # Its arms differ in more than it says.
    if is_table and not varied:
        return
    said = [name for name in varied if _COMES_WITH.get(name) not in varied]
    shared = set.intersection(*(set(_held(arm)) for arm in arms))
    others = sorted((a for a in arms if a is not control), key=lambda a: a.arm in report.checks)
    roles = dict.fromkeys(report.checks, " (a check)") | {control.arm: " (the control)"}
    alike = defaultdict(list)
    for arm in (others[0], control, *others[1:]):
        alike[arm.arm if is_table else (*_held(arm), *map(arm.settings.get, varied))].append(arm)
    if report.ablation:
        yield ablation.split(report.ablation)
        alike.clear()
        shared.remove(next(iter(_held(control))))
    for arm, *same in alike.values():
        own = [_named(report, a, arm.arm) for h, a in _held(arm).items() if h not in shared]
        words = "; ".join(
            filter(None, ["the same set-up" * bool(same), *own, _settings(arm, said)])
        )
        who = " and ".join(each.arm + roles.get(each.arm, "") for each in (arm, *same))
        yield f"{who}: {words or ('not named' if is_table else 'nothing added')}."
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
    """With a hash, where the words alone would not tell it from another."""
    name, words = attachment.name, attachment.description
    claims = (other for other in report.arms if other.arm not in report.checks)
    twins = {h for other in claims for h, a in _held(other).items() if a.description == words}
    if attachment.sha256 in twins and len(twins) > 1:
        words += f", hash {attachment.sha256[:7]}"
    return words if name == arm else f"{name} ({words})"
