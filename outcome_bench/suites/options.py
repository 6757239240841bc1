"""The options that all suites share. Each is declared once, with its type, flag and help."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from outcome_bench.analysis.results import is_share
from outcome_bench.base.catalog import with_home
from outcome_bench.base.fields import Names, Variable, Word
from outcome_bench.base.files import tree_sha256
from outcome_bench.base.record import FORMAT, Format, Record
from outcome_bench.corpus.corpora import CorpusChoice
from outcome_bench.errors import InputError
from outcome_bench.records import BUILT_IN_AGENT, Feedback, Life, Metric, Rates, ToolSet
from outcome_bench.records.providers import DEFAULT_MODEL, without_path
from outcome_bench.report.wording import metric_name
from outcome_bench.setup.attachments.registry import spellings
from outcome_bench.setup.spelling import without_folders
from outcome_bench.store.looks import MOST_LOOKS
from outcome_bench.suites.choices import RepositoryChoice, TaskChoice


def _split(separator: str, example: str = "") -> BeforeValidator:
    def split(value: object) -> object:
        parts = value
        if isinstance(value, str):
            parts = [part.strip() for part in value.split(separator) if part.strip()]
        if example and isinstance(parts, int | float | list) and not _is_pair(parts):
            raise ValueError(f"give two numbers, as in {example}")
        return parts

    return BeforeValidator(split)


def _is_pair(value: object) -> bool:
    return isinstance(value, list) and len(value) == 2


Text = Annotated[
    str, BeforeValidator(lambda value: str(value) if isinstance(value, Path) else value)
]
NameOrFile = Annotated[Text, AfterValidator(with_home)]
UserPath = Annotated[Path, AfterValidator(lambda path: Path(with_home(str(path))))]
Temperature = Annotated[float, Field(ge=0, le=2)]
Primary = Annotated[Metric, BeforeValidator(lambda name: "correct" if name == "accuracy" else name)]
Range = Annotated[tuple[float, float], _split("..", "-0.05..0.15")]

LIFE_STEPS = 50
REMOVED = {
    "rules": "--rules was removed. Leave it out: a run that has begun goes on with its own tasks, "
    "and a new one takes an old run's tasks.jsonl with --tasks"
}
"""What to tell someone whose stored command or --config file has an earlier release's option."""


@dataclass(frozen=True)
class Flag:
    """How an option is given on the command line."""

    metavar: str
    """Empty for a switch."""
    help: str
    repeats: bool = False
    """Whether a list is given by repeating the flag, and not with `separator`."""
    separator: str = ","
    decides: bool = True
    """Whether it can change a result. If not, a published command leaves it out."""
    published: str | None = None
    """What stands for it in a published command. Without this, a path is cut to its last part."""
    lists_files: bool = False
    """If so, each of its items is cut to its last part there."""
    every_suite: bool = True
    """If not, a suite must list it in `takes`."""


def _some(metavar: str, text: str, **more: Any) -> Flag:
    return Flag(metavar, text, every_suite=False, **more)


def _local(metavar: str, text: str) -> Flag:
    return Flag(metavar, text, decides=False)


class RunOptions(Record):
    """None leaves the choice to the task set or the model."""

    model_config = ConfigDict(allow_inf_nan=False)

    format: Format = FORMAT
    repo: Annotated[
        Text | None, _some("PATH|URL", "The repository. Default: the current directory.")
    ] = None
    corpus: Annotated[
        Names, _some("NAME[,NAME]", "Pinned corpora. NAME=PATH uses an existing clone.")
    ] = ()
    rev: Annotated[
        Word | None, _some("REV", "The last checkpoint. Default: HEAD, or the corpus's commit.")
    ] = None
    arms: Annotated[
        Names,
        Flag(
            "A,B",
            f"What to compare. Each is a name, or one of: {', '.join(spellings())}. A+B gives an "
            "arm both, and NAME= before an arm names it. Default: recall,none.",
        ),
    ] = ("recall", "none")
    ablate: Annotated[
        bool,
        Flag(
            "",
            "Measure each section of the .md file in --arms, or each skill of its folder. In "
            "continuity: each field of the pack.",
        ),
    ] = False
    suite: Annotated[str, Flag("NAME", "Default: git. `list suites` shows the others.")] = "git"
    agent: Annotated[
        NameOrFile, Flag("NAME|FILE", "Default: builtin. `list agents` shows the others.")
    ] = BUILT_IN_AGENT
    agent_version: Annotated[
        Word | None, Flag("V", "Install this version of the agent, and not the pinned one.")
    ] = None
    tasks: Annotated[
        NameOrFile | None, Flag("NAME|FILE", "A task set or a task file. Default: smoke.")
    ] = None
    families: Annotated[Names, Flag("A,B", "Kinds of task. `list families` shows them.")] = ()
    limit: Annotated[PositiveInt | None, Flag("N", "The number of tasks.")] = None
    fresh_from: Annotated[
        tuple[Text, ...],
        BeforeValidator(lambda value: [value] if isinstance(value, str | Path) else value),
        Flag(
            "RUN_DIR",
            "Take none of that run's tasks, and by default as many as it had. Repeatable.",
            repeats=True,
            lists_files=True,
        ),
    ] = ()
    repeats: Annotated[
        PositiveInt | None,
        Flag(
            "R",
            "Trials of each task in each arm. For lives, by default the fewest that give a verdict.",
        ),
    ] = None
    checkpoints: Annotated[
        PositiveInt | None, _some("K", "Spread so many along the first-parent line.")
    ] = None
    seed: Annotated[int | None, Flag("S", "Decides the sample of tasks, and their order.")] = None
    history: Annotated[
        Literal["full", "none"],
        _some("full|none", "Whether the workspace has its git log. Default: full."),
    ] = "full"
    memory_from: Annotated[
        tuple[Literal["history", "experience"], ...],
        Field(min_length=1),
        _split(","),
        _some("SOURCE[,SOURCE]", "history, experience, or both. Default: history."),
    ] = ("history",)
    feedback: Annotated[
        Feedback,
        _some("none|outcome|solution", "What a memory learns of its trials. Default: outcome."),
    ] = "outcome"
    revisit: Annotated[
        float,
        Field(ge=0, le=0.5),
        _some("SHARE", "Up to 0.5 of a life's tasks bring an earlier subject back."),
    ] = 0
    life_steps: Annotated[
        PositiveInt | None,
        _some("N", f"Tasks in one life, at most. More make several lives. Default: {LIFE_STEPS}."),
    ] = None
    store: Annotated[
        tuple[str, ...],
        _split("\n"),
        _some(
            "ARM=PATH@COMMIT", "Start an arm from a copy of a real store. Repeatable.", repeats=True
        ),
    ] = ()
    transcripts: Annotated[
        Path | None,
        _some("DIR", "Ingest Claude Code and Codex sessions too.", published="TRANSCRIPTS"),
    ] = None
    transcripts_cwd: Annotated[
        UserPath | None, _local("PATH", "Where the repository was in those sessions.")
    ] = None
    since: Annotated[
        date | None, _some("YYYY-MM-DD", "Ask only about what happened from this day on.")
    ] = None
    context_tokens: Annotated[
        PositiveInt | None,
        Flag("N", "The model's context, for the full-context arm or a local model's server."),
    ] = None
    judge: Annotated[
        Names, _some("MODEL[,MODEL]", "Also have a model grade free answers and reasons.")
    ] = ()
    judge_rounds: Annotated[PositiveInt, Flag("N", "Verdicts on each answer. Default: 3.")] = 3
    judge_base_url: Annotated[
        str | None, Flag("URL", "As --base-url, for the judge.", published="URL")
    ] = None
    judge_api_key_env: Annotated[
        Variable | None, Flag("NAME", "As --api-key-env, for the judge.")
    ] = None
    judge_price: Annotated[
        Rates | None, Flag("IN,OUT[,READ,WRITE]", "As --price, for the judge.")
    ] = None

    model: Annotated[str, Flag("PROVIDER/NAME", f"Default: {DEFAULT_MODEL}.")] = DEFAULT_MODEL
    base_url: Annotated[
        str | None, Flag("URL", "Another address for the provider.", published="URL")
    ] = None
    api_key_env: Annotated[Variable | None, Flag("NAME", "The variable that holds the key.")] = None
    effort: Annotated[Word | None, Flag("E", "Reasoning effort, as the provider names it.")] = None
    temperature: Annotated[
        Temperature | None,
        Flag("T", "Default: the provider's; 0.3 for the built-in agent on a local model."),
    ] = None
    price: Annotated[
        Rates | None,
        Flag(
            "IN,OUT[,READ,WRITE]",
            "US dollars per million tokens. Without the rates of the cache, the worst is assumed.",
        ),
    ] = None
    sandbox: Annotated[
        Literal["auto", "docker", "host"],
        Flag("auto|docker|host", "Default: docker if an engine answers."),
    ] = "auto"
    tools: Annotated[
        ToolSet | None, Flag("guided|shell", "Default: shell for a hosted model in Docker.")
    ] = None
    max_turns: Annotated[PositiveInt | None, Flag("N", "Model calls in one trial.")] = None
    trial_tokens: Annotated[PositiveInt | None, Flag("N", "Tokens in one trial.")] = None
    trial_seconds: Annotated[PositiveFloat | None, Flag("S", "Time of one trial.")] = None
    call_tokens: Annotated[PositiveInt | None, Flag("N", "Output tokens of one model call.")] = None
    call_seconds: Annotated[PositiveFloat | None, Flag("S", "Time of one model call.")] = None
    command_seconds: Annotated[PositiveFloat | None, Flag("S", "Time of one repository tool.")] = (
        None
    )
    output_characters: Annotated[
        PositiveInt | None, Flag("N", "Text from one repository tool.")
    ] = None
    recall_characters: Annotated[
        PositiveInt | None, Flag("N", "Text from one lookup in a memory.")
    ] = None

    primary: Annotated[
        Primary,
        Flag("METRIC", "What the claim is about: correct, conventions, turns, tokens or cost."),
    ] = "correct"
    predict: Annotated[
        Range | None,
        Flag("LOW..HIGH", "Your prediction of the first arm's primary delta.", separator=".."),
    ] = None
    margin: Annotated[
        PositiveFloat | None, Flag("M", "A primary delta within this counts as equivalent.")
    ] = None
    looks: Annotated[
        int | None,
        Field(ge=1, le=MOST_LOOKS),
        Flag(
            "N",
            "Look at the result so many times, and stop once the answer is known. 1 runs every "
            "task. Default: 5 for a paid run of 25 unrelated tasks or more, and else 1.",
        ),
    ] = None

    jobs: Annotated[
        Annotated[int, Field(ge=1, le=512)] | None,
        _local("N", "Pairs to run at once. Default: 1; for a script, one a core, up to 3."),
    ] = None
    scheduler: Annotated[
        NameOrFile | None, _local("ADDRESS|FILE", "Run the trials on this Dask cluster.")
    ] = None
    max_cost: Annotated[PositiveFloat | None, _local("USD", "A cap on the whole run.")] = None
    max_tokens: Annotated[PositiveInt | None, _local("N", "A cap on the whole run.")] = None
    min_survival: Annotated[
        float,
        Field(ge=0, le=1),
        Flag("SHARE", "Refuse to pay if less evidence was stored. Default: 0.8."),
    ] = 0.8
    pilot: Annotated[
        UserPath | None, _local("RUN_DIR", "Project cost and power from this earlier run.")
    ] = None
    detect: Annotated[
        float,
        Field(ge=0.001, le=1),
        _local("SHARE", "Say how many tasks an effect of this size needs. Default: 0.1."),
    ] = 0.1
    out: Annotated[
        UserPath | None, _local("DIR", "The run directory. Default: runs/FINGERPRINT.")
    ] = None

    @model_validator(mode="before")
    @classmethod
    def _none_is_removed(cls, given: object) -> object:
        for name in REMOVED.keys() & given if isinstance(given, dict) else ():
            raise ValueError(REMOVED[name])
        return given

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.repo and self.corpus:
            raise ValueError("Give --repo or --corpus, not both")
        if self.rev and len(self.corpus) > 1:
            raise ValueError("One --rev cannot serve several corpora. Leave it out")
        if not self.life and (self.revisit or self.life_steps or self.feedback != "outcome"):
            raise ValueError("--feedback, --revisit and --life-steps need --memory-from experience")
        if self.life and self.fresh_from:
            raise ValueError("A life takes its tasks in an unbroken order. Leave out --fresh-from")
        if self.transcripts and "history" not in self.memory_from:
            raise ValueError("--transcripts are history. Give --memory-from history,experience")
        if self.predict and self.predict[0] > self.predict[1]:
            raise ValueError("--predict takes the low end first, as in -0.05..0.15")
        if is_share(self.primary) and any(
            abs(x) > 1 for x in (*(self.predict or ()), self.margin or 0)
        ):
            raise ValueError(
                f"For {metric_name(self.primary)}, --predict and --margin are shares: five points "
                "are 0.05"
            )
        return self

    @property
    def life(self) -> Life | None:
        if "experience" not in self.memory_from:
            return None
        return Life(
            with_history="history" in self.memory_from,
            feedback=self.feedback,
            revisit=self.revisit,
            steps=self.life_steps or LIFE_STEPS,
        )

    @property
    def corpus_choice(self) -> CorpusChoice:
        return CorpusChoice(self.repo, self.corpus, self.rev)

    @property
    def task_choice(self) -> TaskChoice:
        overriding = self.model_dump(include=set(TaskChoice._fields))
        return TaskChoice(name=self.tasks, **overriding)

    @property
    def repository_choice(self) -> RepositoryChoice:
        return RepositoryChoice(
            corpora=self.corpus_choice,
            tasks=self.task_choice,
            full_history=self.history == "full",
            life=self.life,
            stores=self.store,
            transcripts=self.transcripts,
            transcripts_cwd=self.transcripts_cwd,
            out=self.out,
        )

    @classmethod
    def flags(cls) -> dict[str, Flag]:
        fields = cls.model_fields.items()
        return {name: m for name, field in fields for m in field.metadata if isinstance(m, Flag)}

    @classmethod
    def own_of(cls, options: "RunOptions") -> dict[str, Any] | None:
        """Those that this subclass adds, as far as they were given."""
        own = cls.flags().keys() - RunOptions.flags().keys()
        return options.model_dump(mode="json", include=own, exclude_defaults=True) or None

    def arguments(self) -> Iterator[str]:
        """These options as flags."""
        flags = self.flags()
        given = self.model_dump(mode="json", include=set(flags), exclude_defaults=True)
        for name, value in given.items():
            spelling = f"--{name.replace('_', '-')}"
            if value is True:
                yield spelling
                continue
            texts = list(map(str, value if isinstance(value, list) else [value]))
            for text in texts if flags[name].repeats else [flags[name].separator.join(texts)]:
                yield from [f"{spelling}={text}"] if text.startswith("-") else [spelling, text]

    def shareable(self) -> Self:
        """Only what decides the result, with the names of files but not their folders."""

        def name_only(text: str) -> str:
            return re.split(r"[/\\]", text.rstrip("/"))[-1]

        plain: dict[str, Any] = {}
        for name, flag in self.flags().items():
            if not flag.decides:
                plain[name] = type(self).model_fields[name].default
            elif flag.lists_files:
                plain[name] = tuple(map(name_only, getattr(self, name)))
            elif (value := getattr(self, name)) and (flag.published or isinstance(value, Path)):
                plain[name] = type(value)(flag.published or value.name)
        stores = (re.match(r"([^=]*)=.*?(@[0-9a-f]{7,})?$", store) for store in self.store)
        return self.replace(
            **plain,
            repo=self.repo and name_only(self.repo),
            corpus=tuple(name_only(entry.partition("=")[0]) for entry in self.corpus),
            agent=name_only(self.agent),
            arms=without_folders(self.arms),
            tasks=self.tasks and name_only(self.tasks),
            store=tuple(f"{store[1]}=STORE{store[2] or ''}" for store in stores if store),
            model=without_path(self.model),
            judge=tuple(map(without_path, self.judge)),
        )


class PackOptions(RunOptions):
    """Of the suites in which a memory hands work over."""

    packs: Annotated[
        UserPath | None,
        Flag("DIR", "Continuity and takeover: your own handoff packs.", published="PACKS"),
    ] = None

    @property
    def packs_sha256(self) -> str | None:
        if self.packs and not self.packs.is_dir():
            raise InputError(f"--packs needs a folder, and {self.packs} is not one.")
        return tree_sha256(self.packs) if self.packs else None
