"""What a run needs from an attachment: one thing that an arm gives its agent."""

import re
from abc import abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self

from outcome_bench.agents.external.program import Addition
from outcome_bench.agents.memory import AttachedMemory
from outcome_bench.agents.requests import NOT_FOR_THE_MODEL, Requests, unsent_lines
from outcome_bench.base.record import Record, digest
from outcome_bench.base.text import decode
from outcome_bench.corpus.agent_files.instruction_file import InstructionFile
from outcome_bench.corpus.agent_files.of_tasks import AgentFiles
from outcome_bench.corpus.history.workspace import Content
from outcome_bench.models.meter import Meter
from outcome_bench.records import AttachmentSpec, Conversation, Task, ToolCall, ToolResult
from outcome_bench.sandbox.packages import Packages
from outcome_bench.sandbox.protocol import Sandbox, Sandboxes, SandboxSpec
from outcome_bench.setup.agent import AgentSpec


class Site(NamedTuple):
    """One task in one arm, as an attachment finds it."""

    task: Task
    agent: AgentSpec
    suite: str
    agent_files: AgentFiles | None
    """What the repository has committed for agents. None if the suite has no repository."""
    has: Callable[[str], bool]
    """Whether the task's workspace has a path of its own."""
    added: Mapping[str, Content]
    """The files of the arm's earlier attachments."""
    reserved: Collection[str] = ()
    """The names of the MCP servers that the arm's memory has."""

    @property
    def repository(self) -> Path | None:
        """Its folder on the user's disk."""
        return self.agent_files.folder(self.task) if self.agent_files else None

    def undated(self, contents: Iterable[Content]) -> str:
        """The text of those of the user's files that the repository lacked at the checkpoint."""
        saved = (each.encode() if isinstance(each, str) else each.data for each in contents)
        files, texts = self.agent_files, (data for data in saved if b"\0" not in data)
        return "\n".join(decode(t) for t in texts if not (files and files.had(self.task, t)))


class Scene(NamedTuple):
    """A trial whose agent is about to start."""

    sandbox: Sandbox
    spec: SandboxSpec
    sandboxes: Sandboxes
    meter: Meter


class Part(Record):
    """A piece of an attachment that the model may use or not, such as one skill."""

    noun: ClassVar[str]

    name: str

    @property
    def label(self) -> str:
        return f"{self.noun} {self.name}"

    @property
    def layers(self) -> Sequence[Packages]:
        """What it needs installed, on top of the task's image."""
        return ()

    @property
    def sockets(self) -> Sequence[str]:
        """Paths in the container, on which it listens while it is `running`."""
        return ()

    def running(self, scene: Scene) -> AbstractContextManager[None]:
        """Around the agent's work, and the proof that follows it."""
        return nullcontext()

    @abstractmethod
    def missing(self, seen: "Seen") -> Iterable[str]:
        """Why it did not reach the model, if it did not."""

    @abstractmethod
    def uses(self, seen: "Seen") -> int:
        """How often the model loaded or called it."""


class Placed(Record):
    """What an attachment gives the agent for one task."""

    files: dict[str, Content] = {}
    """Added to the workspace, by path. One of `Site.added` may only go on after a blank line."""
    instructions: str = ""
    """Text for every call of the model. A program that does not read it from `files` is told it."""
    parts: tuple[Part, ...] = ()
    additions: tuple[Addition, ...] = ()
    """A program's further arguments, variables, and files in its home. They are used as they are."""
    undated: str = ""
    """Text that may be from after the checkpoint. A task whose answer it holds is set apart."""
    is_absent: bool = False
    """The repository had nothing to give then, so the task is set apart."""


class Seen(NamedTuple):
    """A trial in which the model was called."""

    placed: Placed
    requests: Requests
    conversation: Conversation
    memory: AttachedMemory | None

    @property
    def exchanges(self) -> list[tuple[ToolCall, ToolResult]]:
        return [each for step in self.conversation.steps for each in step.exchanges]


class Attachment(Record):
    """Plain data that holds all that was read. Its methods are in the order of a run."""

    kind: ClassVar[str]
    """As manifests, the journal and messages call it."""
    spelling: ClassVar[str] = ""
    """How it is written, if not only as an arm file: "a .md file". Then it has `load` too."""
    needs_hiding: ClassVar[bool] = True
    """Whether a repository could commit its like, which must then be hidden from every arm."""

    name: str

    @classmethod
    def recognises(cls, spelling: str, folder: Path) -> bool:
        """Whether a part of --arms or of `with` names this kind. A path starts at `folder`."""
        return False

    @classmethod
    def path_in(cls, spelling: str) -> str | None:
        """The start of the spelling that is a path, if any is."""
        return spelling

    @classmethod
    def load(cls, spelling: str, folder: Path) -> Self:
        """One that it `recognises`. Raises InputError."""
        raise NotImplementedError

    @classmethod
    def from_arm_file(cls, table: dict[str, Any], name: str, path: Path, here: Path) -> Self | None:
        """The one that the settings in `table` describe, if they are this kind's.

        `here` is the folder of the file that the one at `path` extends, or else its own.
        """
        return None

    @property
    @abstractmethod
    def sha256(self) -> str:
        """Of all in it that could change a result, but for `files`, and of no path."""

    @property
    @abstractmethod
    def description(self) -> str:
        """A few plain words. They are published, so they quote neither text nor paths."""

    @property
    def files(self) -> Sequence[InstructionFile]:
        """The user's own instruction files. A run hashes them, keeps a copy, and hides their like."""
        return ()

    @property
    def own_paths(self) -> Sequence[Path]:
        """The user's other files and folders. Where the repository has them, they are hidden."""
        return ()

    @property
    def layer(self) -> Packages | None:
        """What it needs installed in the agent's image."""
        return None

    def taken_by(self, agent: AgentSpec) -> Self:
        """Itself, as that agent takes it. `agent.way_of_taking` refuses one that cannot."""
        return self

    @abstractmethod
    def place(self, site: Site) -> Placed:
        """Put it where the user's own agent would find it."""

    def review(self, sites: Sequence[Site]) -> Iterable[str]:
        """What a reader must know of it on these tasks. Raises InputError if they cannot test it."""
        return ()

    def missing(self, seen: Seen) -> Iterable[str]:
        """All of it that did not reach the model. Any stops the run."""
        text = NOT_FOR_THE_MODEL.sub("\n", seen.placed.instructions)
        yield from unsent_lines(text, self.name, seen.requests)
        for part in seen.placed.parts:
            yield from part.missing(seen)

    def use(self, seen: Seen) -> Mapping[str, int]:
        """Counts for the trial's record. The report prints each key."""
        text, parts = seen.placed.instructions, seen.placed.parts
        return ({"characters": len(text)} if text else {}) | {p.label: p.uses(seen) for p in parts}

    @property
    def spec(self) -> AttachmentSpec:
        whole = digest(self.sha256, *(file.sha256 for file in self.files))
        return AttachmentSpec(
            kind=self.kind, name=self.name, sha256=whole, description=self.description
        )


def named(path: Path) -> str:
    """The name of an arm that is this file or folder."""
    return re.sub(r"^\W|[^\w.+ -]", "_", path.name.lstrip(".") or "_")
