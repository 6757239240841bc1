"""The grades in the report, and one page for each system that was graded."""

from collections import Counter
from collections.abc import Iterator

from outcome_bench.analysis.results import Grade, Report
from outcome_bench.records import Task, TrialRecord
from outcome_bench.records.section import Section
from outcome_bench.report import group_sections
from outcome_bench.report.markdown import escaped, table
from outcome_bench.report.sections import deltas
from outcome_bench.report.wording import change
from outcome_bench.store.packs import FIELDS, StoredPack
from outcome_bench.store.run_dir import RunDir

_UNGRADED = "no grade"


def as_packet(grade: Grade, report: Report, run: RunDir) -> str:
    return "\n\n".join(_blocks(grade, report, run)) + "\n"


def _blocks(grade: Grade, report: Report, run: RunDir) -> Iterator[str]:
    own = report.replace(
        comparisons=tuple(c for c in report.comparisons if c.arm == grade.arm),
        measures=tuple(m for m in report.measures if m.arm == grade.arm),
    )
    yield f"# {escaped(grade.arm)}: {grade.grade or _UNGRADED}"
    yield escaped(f"Because: {'; '.join(grade.because)}.")
    yield escaped(f"The field that helped most: {best_field(grade)}.")
    yield "\n".join(f"- {escaped(note)}" for note in report.notes)
    found = [
        (name, "unknown" if value is None else f"{value:.3g}")
        for name, value in grade.quantities.items()
    ]
    yield f"## With the pack against {escaped(report.control)}"
    yield table(Section("", ("What the rule reads", "Value"), found))
    yield from map(
        table, (deltas(own), *(group_sections.measures(own, of_fields=f) for f in (False, True)))
    )
    packs = {stored.task: stored for stored in run.packs() if stored.arm == grade.arm}
    trials = [trial for trial in run.trials() if trial.correct is not None]
    for task in run.tasks():
        by_arm = {
            arm: [t for t in trials if (t.task, t.arm) == (task.id, arm)]
            for arm in (grade.arm, report.control)
        }
        yield from _slice(task, packs.get(task.id), by_arm)


def _slice(
    task: Task, stored: StoredPack | None, by_arm: dict[str, list[TrialRecord]]
) -> Iterator[str]:
    yield f"## Slice {escaped(task.subject.name)} of {escaped(task.corpus)}"
    yield (
        f"Boundary {task.memory_checkpoint[:7]}, workspace {task.checkpoint[:7]}: the pack is "
        f"{task.variant}."
    )
    rows = []
    for arm, trials in by_arm.items():
        called = sum((trial.answer or {}).get("stale") == "yes" for trial in trials)
        wrong = Counter(
            name for trial in trials for name, right in trial.fields.items() if not right
        )
        failed = ", ".join(f"{name} ({times})" for name, times in wrong.items()) or "nothing"
        right = sum(bool(t.correct) for t in trials)
        rows.append((arm, failed, f"{called} of {len(trials)}", f"{right} of {len(trials)}"))
    yield table(Section("", ("Arm", "Still failed", "Called it stale", "All right"), rows, 2))
    if stored and stored.pack:
        fields = [(name, getattr(stored.pack, name)) for name in FIELDS]
        yield table(Section("", ("Field", f"Pack from the {stored.source}"), fields, 2))
    else:
        yield "There is no valid pack."


def grades_section(report: Report) -> Section:
    rows = (
        {
            "Arm": grade.arm,
            "Grade": grade.grade or _UNGRADED,
            "Because": "; ".join(grade.because),
            "Field that helped most": best_field(grade),
        }
        for grade in report.grades
    )
    remark = (
        "A harm, or a change in a question, counts only if it is beyond the chance between repeats."
    )
    return Section.of("Grade of each pack", rows, words=4, remarks=[remark])


def best_field(grade: Grade) -> str:
    if not grade.field_effects:
        return "not measured (--ablate)"
    name, effect = max(grade.field_effects.items(), key=lambda pair: pair[1])
    return f"{name} ({change('correct', effect)} points of clarity)" if effect > 0 else "none"
