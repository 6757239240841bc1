"""From what a user asked for to a design and its set-ups, refusing bad input before anything slow starts."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from outcome_bench.analysis.setups import require_comparable, require_dollars
from outcome_bench.base.record import digest
from outcome_bench.corpus.agent_files.first_imports import as_first_read
from outcome_bench.corpus.history.git import without_credentials
from outcome_bench.errors import InputError
from outcome_bench.experiment.ablating import subject_of, two_arms
from outcome_bench.experiment.experiment import Command, Experiment, ThisStart
from outcome_bench.experiment.fresh import Used
from outcome_bench.experiment.options import Options
from outcome_bench.experiment.settings import Agents, agents_of, asked_for, settings_of
from outcome_bench.memory.launch import passed_variables
from outcome_bench.memory.sources.registry import source_for
from outcome_bench.records import RULES, ArmSpec, Design, Registration
from outcome_bench.setup.arm import Arm, with_the_control_last
from outcome_bench.setup.attachments.protocol import Attachment
from outcome_bench.setup.loading import load_arms
from outcome_bench.setup.setup import Setup, layers_by_arm
from outcome_bench.setup.stores import named_by_stores
from outcome_bench.store.run_dir import RunDir
from outcome_bench.suites.parts import FOR_LIVES, AddsArms, HasLives
from outcome_bench.suites.protocol import Opened, Stores, Suite
from outcome_bench.suites.registry import SUITES, owner_of
from outcome_bench.suites.tasks.sets import has_own_repeats

_PROCEDURE = ("life", "order", "hides_setup", "containers", "rules")
_OF_THE_SUITE = ("corpora", "task_set", "task_file", "transcripts", "data", "hidden")


@contextmanager
def resolved(asked: Options, begun: RunDir | None = None) -> Iterator[Experiment]:
    """`begun` is the run that the same command started. Its commit and its defaults then stand."""
    options, earlier = asked, begun.manifest().design if begun else None
    if begun and earlier:
        rev = earlier.corpora[0].commit if len(earlier.corpora) == 1 else asked.rev
        options = asked.replace(out=begun.path, rev=rev)
    kind = SUITES.load(options.suite)
    _refuse_what_is_not_for(kind, options)
    is_ablation = options.ablate and not (issubclass(kind, AddsArms) and kind.ablates)
    loaded = _of_an_ablation(options) if is_ablation else load_arms(options.arms)
    agents = agents_of(options, loaded, earlier)
    arms = with_the_control_last([_taken(arm, agents, options, earlier) for arm in loaded])
    ablation = subject_of(arms[0]).divided(agents[arms[0].overrides.agent]) if is_ablation else None
    if issubclass(kind, AddsArms) and not ablation:
        named = {arm.name for arm in arms}
        arms = [
            arm if arm.base in named else _taken(arm, agents, options, earlier)
            for arm in kind.arms(options, arms)
        ]
    settings, overridden = settings_of(options, kind, arms, agents, earlier)
    used = Used.of(options.fresh_from, options.limit) if options.fresh_from else None
    with ExitStack() as stack:
        opened = kind.open(
            options.replace(limit=used.enough) if used else options, arms, stack, earlier
        )
        design = Design(
            **{name: getattr(opened, name) for name in _OF_THE_SUITE},
            **options.model_dump(include={"suite", "since", "history"}),
            **settings,
            **_procedure(options, kind, arms, opened, earlier),
            suite_options=None if opened.resolves_own_options else kind.options.own_of(options),
            arms=tuple(_spec(arm, opened, options).replace(**overridden[arm.name]) for arm in arms),
            ablation=ablation,
            fresh_from=used.spec if used else None,
            registration=Registration(
                **options.model_dump(include={"primary", "predict", "margin"})
            ),
        )
        require_comparable(design)
        if options.primary == "cost":
            require_dollars(design)
        start = ThisStart(*(getattr(options, name) for name in ThisStart._fields))
        yield Experiment(
            design=design,
            setups=list(_setups(options, design, arms, agents)),
            stores=opened.stores,
            suite=opened.suite,
            repositories=opened.repositories,
            start=start._replace(rev=asked.rev),
            command=_command(asked, _pinned(options, design, arms, opened.stores), design),
            has_open_repeats=bool(options.life) and not has_own_repeats(options.task_choice),
            has_open_looks=not options.looks,
            used=used,
        )


def _refuse_what_is_not_for(kind: type[Suite], options: Options) -> None:
    flags = kind.options.flags()
    takes = kind.takes | FOR_LIVES if issubclass(kind, HasLives) else kind.takes - FOR_LIVES
    for name in options.model_dump(exclude_defaults=True):
        if name not in flags or not (flags[name].every_suite or name in takes):
            flag = f"--{name.replace('_', '-')}"
            raise InputError(f"{flag} is not for the {options.suite} suite. Leave it out.")
    if options.tasks and (owner := owner_of(Path(options.tasks))) not in (None, options.suite):
        raise InputError(f"The tasks in {options.tasks} need --suite {owner}.")


def _of_an_ablation(options: Options) -> list[Arm]:
    if options.life:
        raise InputError(
            "In a life, a memory would carry each section on to tasks that are to lack it. Leave "
            "out --ablate or --memory-from experience."
        )
    if options.predict:
        raise InputError("--predict is about an arm, and --ablate compares none. Leave it out.")
    return two_arms(options.arms)


def _taken(arm: Arm, agents: Agents, options: Options, earlier: Design | None) -> Arm:
    """With its attachments as its agent takes them."""

    def taken(attachment: Attachment) -> Attachment:
        if earlier and not earlier.hides_setup and attachment.files:
            attachment = attachment.replace(file=as_first_read(attachment.files[0]))
        return attachment.taken_by(agents[arm.overrides.agent])

    with arm.overrides.explaining(arm.name):
        arm = arm.replace(attachments=tuple(map(taken, arm.attachments)))
    if memory := arm.memory:
        passed_variables(memory)
        if options.scheduler and memory.exclusive:
            raise InputError(
                f"The state of {memory.name} cannot be copied to a worker. Leave out --scheduler."
            )
    return arm


def _procedure(
    options: Options, kind: type[Suite], arms: list[Arm], opened: Opened, earlier: Design | None
) -> dict[str, Any]:
    """How a run makes its trials. What makes no difference to it stays out of its fingerprint."""
    if earlier:
        return {name: getattr(earlier, name) for name in _PROCEDURE}
    needs_hiding = any(arm.needs_hiding for arm in arms)
    has_plugin = any(arm.plugin for arm in arms)
    return {
        "life": options.life,
        "order": "balanced" if len(arms) > 2 else None,
        "hides_setup": opened.hides_setup or needs_hiding or None,
        "containers": 2 if kind.needs.runs_project_code or has_plugin else None,
        "rules": RULES,
    }


def _spec(arm: Arm, opened: Opened, options: Options) -> ArmSpec:
    stores, lives = opened.stores.get(arm.base, {}), bool(options.life) and arm.traits.can_live
    return arm.spec.replace(
        label=source_for(has_store=bool(stores), lives=lives).label if arm.memory else None,
        stores={commit: digest(source)[:12] for commit, source in stores.items()},
    )


def _setups(options: Options, design: Design, arms: list[Arm], agents: Agents) -> Iterator[Setup]:
    """From here on, a trial's agent, model and limits are its set-up's, and not the design's."""
    layers = layers_by_arm(arms)
    for arm in arms:
        own, plugin = design.for_arm(arm.name), arm.plugin if design.containers else None
        yield Setup(
            arm=arm,
            agent=agents[arm.overrides.agent],
            model=own.model,
            context_tokens=asked_for(arm, options).context_tokens,
            limits=own.limits,
            tools=own.tools,
            layers=layers[arm.name],
            for_plugin=plugin.allowance if plugin else None,
        )


def _pinned(options: Options, design: Design, arms: Sequence[Arm], stores: Stores) -> Options:
    entries = (
        f"{name}={source}@{commit}"
        for name, (arm, *_) in named_by_stores(options.store, arms).items()
        for commit, source in stores[arm.name].items()
    )
    options = options.replace(sandbox=design.sandbox, store=tuple(entries))
    moves = len(design.corpora) == 1 and (options.rev or not options.corpus)
    return options.replace(rev=design.corpora[0].commit) if moves else options


def _command(asked: Options, pinned: Options, design: Design) -> Command:
    def words(options: Options) -> tuple[str, ...]:
        return "outcome-bench", "run", *options.replace(out=None).arguments()

    public = pinned.shareable()
    if not public.corpus and design.corpora:
        public = public.replace(repo=design.corpora[0].url or design.corpora[0].name)
    kept = tuple(map(without_credentials, words(pinned.replace(pilot=None))))
    return Command(words(asked), words(pinned), kept, words(public))
