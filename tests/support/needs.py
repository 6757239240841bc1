"""Made-up runs with conventions and settled decisions, in the folder of a stored one."""

from pathlib import Path

from outcome_bench.records import ArmSpec, AttachmentSpec, Heard, Life, Lived, TrialRecord
from outcome_bench.store.run_dir import RunDir, as_lines, write_json

STORED = RunDir(Path(__file__).parents[1] / "store/format-1/run")
SHOWN = {"stored": True, "retrieved": True, "shown": True}


def trial(task, arm, correct=True, repeat=0, **more):
    about = {"cluster": f"c{task}", "family": "f", "corpus": "shop", "checkpoint": "0" * 40}
    spent = {"status": "answered", "turns": 3, "tokens": 1000 if arm == "none" else 1200}
    return TrialRecord(
        task=f"t{task}", arm=arm, repeat=repeat, correct=correct, **about | spent | more
    )


def decided(task, arm, choice, *, revised=False, correct=None, **heard):
    return trial(
        task,
        arm,
        choice == "settled" if correct is None else correct,
        choice=choice,
        stale=choice == "outdated" if revised else None,
        heard_decision=Heard(**heard),
    )


def reviewed(task, arm, kept, heard=None, **more):
    """A convention's name starts with its origin."""
    traced = {n: Heard(origin=n.split("-")[0], **(heard or {}).get(n, {})) for n in kept}
    return trial(task, arm, conventions=kept, heard=traced, **more)


def stored(trials, folder="run", *, life=False, **registration):
    names = list(dict.fromkeys(each.arm for each in trials))
    like, clusters = STORED.tasks()[0], {each.task: each.cluster for each in trials}
    tasks = [like.replace(id=name, cluster=cluster) for name, cluster in clusters.items()]

    def arm(name):
        if name == "none":
            return STORED.manifest().design.arms[-1]
        label = "experience" if life and name != "oracle" else "replayed"
        memory = AttachmentSpec(kind="memory", name=name, sha256=name, description="a memory")
        return ArmSpec(name=name, sha256=name, label=label, attachments=(memory,))

    manifest = STORED.manifest()
    design = manifest.design.replace(
        arms=tuple(map(arm, names)),
        life=Life(steps=50) if life else None,
        task_set=manifest.design.task_set.replace(repeats=1 + max(t.repeat for t in trials)),
        registration=manifest.design.registration.replace(**registration),
    )
    if life:
        trials = [t.replace(step=int(t.task[1:]), encounter="first", life=Lived()) for t in trials]
    run, checks = RunDir(Path(folder)), tuple({"oracle"} & {*names})
    run.path.mkdir()
    write_json(run.manifest_path, manifest.replace(design=design, tasks=len(tasks), checks=checks))
    run.tasks_path.write_text(as_lines(tasks))
    run.journal_path.write_text(as_lines(trials))
    return folder
