"""What a user asks for: the flags of `run`, the keys of a --config file, or Python arguments."""

import re
from collections.abc import Iterator
from datetime import date
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeFloat,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from outcome_bench.catalog import Word, read_toml, with_home
from outcome_bench.design import shaped
from outcome_bench.experiment.config_paths import following
from outcome_bench.providers import without_path
from outcome_bench.records import FORMAT, Format, Metric, Record, validated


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


Names = Annotated[tuple[str, ...], _split(",")]
Text = Annotated[
    str, BeforeValidator(lambda value: str(value) if isinstance(value, Path) else value)
]
NameOrFile = Annotated[Text, AfterValidator(with_home)]
UserPath = Annotated[Path, AfterValidator(lambda path: Path(with_home(str(path))))]
Prices = Annotated[tuple[NonNegativeFloat, NonNegativeFloat], _split(",", "3,15")]
Variable = Annotated[
    str, shaped(r"[A-Za-z_][A-Za-z0-9_]*", "must be the name of a variable, such as MY_KEY")
]


class Options(Record):
    """Each field is the flag of the same name. None leaves the choice to the task set or the model."""

    model_config = ConfigDict(allow_inf_nan=False)

    format: Format = FORMAT
    repo: Text | None = None
    corpus: Names = ()
    rev: Word | None = None
    arms: Names = ("recall", "none")
    suite: Literal["git", "continuity", "locomo"] = "git"
    tasks: NameOrFile | None = None
    families: Names = ()
    limit: PositiveInt | None = None
    repeats: PositiveInt | None = None
    checkpoints: PositiveInt | None = None
    seed: int | None = None
    history: Literal["full", "none"] = "full"
    store: Annotated[tuple[str, ...], _split("\n")] = ()
    transcripts: Path | None = None
    transcripts_cwd: UserPath | None = None
    since: date | None = None
    packs: UserPath | None = None
    ablate: bool = False
    data: UserPath | None = None
    context_tokens: PositiveInt | None = None
    judge: Names = ()
    judge_rounds: PositiveInt = 3
    judge_base_url: str | None = None
    judge_api_key_env: Variable | None = None
    judge_price: Prices | None = None

    model: str = "local/SmolLM2-1.7B-Instruct"
    base_url: str | None = None
    api_key_env: Variable | None = None
    effort: Word | None = None
    temperature: Annotated[float, Field(ge=0, le=2)] | None = None
    price: Prices | None = None
    sandbox: Literal["auto", "docker", "host"] = "auto"
    tools: Literal["guided", "shell"] | None = None
    max_turns: PositiveInt | None = None
    trial_tokens: PositiveInt | None = None
    trial_seconds: PositiveFloat | None = None
    call_tokens: PositiveInt | None = None
    call_seconds: PositiveFloat | None = None
    command_seconds: PositiveFloat | None = None
    output_characters: PositiveInt | None = None
    recall_characters: PositiveInt | None = None

    primary: Annotated[
        Metric, BeforeValidator(lambda name: "correct" if name == "accuracy" else name)
    ] = "correct"
    predict: Annotated[tuple[float, float], _split("..", "-0.05..0.15")] | None = None
    margin: PositiveFloat | None = None

    jobs: Annotated[int, Field(ge=1, le=512)] = 1
    scheduler: NameOrFile | None = None
    max_cost: PositiveFloat | None = None
    max_tokens: PositiveInt | None = None
    min_survival: Annotated[float, Field(ge=0, le=1)] = 0.8
    pilot: UserPath | None = None
    out: UserPath | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.repo and self.corpus:
            raise ValueError("Give --repo or --corpus, not both")
        if self.rev and len(self.corpus) > 1:
            raise ValueError("One --rev cannot serve several corpora. Leave it out")
        if self.predict and self.predict[0] > self.predict[1]:
            raise ValueError("--predict takes the low end first, as in -0.05..0.15")
        if self.primary == "correct" and any(
            abs(x) > 1 for x in (*(self.predict or ()), self.margin or 0)
        ):
            raise ValueError(
                "For accuracy, --predict and --margin are shares: five points are 0.05"
            )
        return self

    @classmethod
    def gathered(cls, flags: dict[str, Any], config: Path | None = None) -> "Options":
        """Flags that were given, over the settings of a --config file."""
        given = {
            name: value
            for name, value in flags.items()
            if value is not False and value not in (None, [], ())
        }
        config = config and Path(with_home(str(config)))
        stored = read_toml(config) if config else {}
        if given.keys() & {"repo", "corpus"}:
            stored = {
                name: value for name, value in stored.items() if name not in ("repo", "corpus")
            }
        options = validated(
            cls, stored | given, f"{config} and the flags" if config else "", flags=True
        )
        own = {name: getattr(options, name) for name in stored if name not in given}
        return options.replace(**following(config, own)) if config else options

    def arguments(self) -> Iterator[str]:
        """These options as flags."""
        for name, value in self.model_dump(mode="json", exclude_defaults=True).items():
            flag = f"--{name.replace('_', '-')}"
            if isinstance(value, list) and name != "store":
                value = (".." if name == "predict" else ",").join(map(str, value))
            for each in map(str, value if isinstance(value, list) else [value]):
                yield from (
                    [flag]
                    if value is True
                    else [f"{flag}={each}"]
                    if each.startswith("-")
                    else [flag, each]
                )

    def shareable(self) -> "Options":
        """Only what decides the result, with the names of files but not their folders."""

        def name_only(text: str) -> str:
            return re.split(r"[/\\]", text.rstrip("/"))[-1]

        stores = (re.match(r"([^=]*)=.*?(@[0-9a-f]{7,})?$", store) for store in self.store)
        return self.replace(
            repo=self.repo and name_only(self.repo),
            corpus=tuple(name_only(entry.partition("=")[0]) for entry in self.corpus),
            arms=tuple(map(name_only, self.arms)),
            tasks=self.tasks and name_only(self.tasks),
            store=tuple(f"{store[1]}=STORE{store[2] or ''}" for store in stores if store),
            transcripts=self.transcripts and Path("TRANSCRIPTS"),
            model=without_path(self.model),
            judge=tuple(map(without_path, self.judge)),
            judge_base_url=self.judge_base_url and "URL",
            packs=self.packs and Path("PACKS"),
            data=self.data and Path(self.data.name),
            base_url=self.base_url and "URL",
            **{name: type(self).model_fields[name].default for name in _NOT_OF_THE_DESIGN},
        )


_NOT_OF_THE_DESIGN = (
    "transcripts_cwd",
    "jobs",
    "scheduler",
    "max_cost",
    "max_tokens",
    "pilot",
    "out",
)
