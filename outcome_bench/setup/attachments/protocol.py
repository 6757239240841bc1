"""What a run needs from an attachment: one thing that an arm gives its agent."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self

from outcome_bench.agents.external.program import Addition
from outcome_bench.agents.memory import AttachedMemory
from outcome_bench.agents.requests import Requests
from outcome_bench.base.record import Record, digest
from outcome_bench.corpus.agent_files.instruction_file import InstructionFile
from outcome_bench.corpus.agent_files.of_tasks import AgentFiles
from outcome_bench.records import AttachmentSpec, Conversation, Task
from outcome_bench.sandbox.packages import Packages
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
    added: Mapping[str, str]
    """The files of the arm's earlier attachments."""


class Placed(Record):
    """What an attachment gives the agent for one task."""

    files: dict[str, str] = {}
    """Added to the workspace, by path. One of `Site.added` may only go on after a blank line."""
    instructions: str = ""
    """Text for every call of the model. A program that does not read it from `files` is told it."""
    addition: Addition | None = None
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


class Attachment(Record):
    """Plain data that holds all that was read. Its methods are in the order of a run."""

    kind: ClassVar[str]
    """As manifests, the journal and messages call it."""
    spelling: ClassVar[str]
    """How it is written, for a message that lists what can be named: "a .md file"."""
    needs_hiding: ClassVar[bool] = True
    """Whether a repository could commit its like, which must then be hidden from every arm."""

    name: str

    @classmethod
    @abstractmethod
    def recognises(cls, spelling: str) -> bool:
        """Whether a part of --arms or of `with` names this kind. It goes by the text alone."""

    @classmethod
    def path_in(cls, spelling: str) -> str | None:
        """The start of the spelling that is a path, if any is."""
        return spelling

    @classmethod
    @abstractmethod
    def load(cls, spelling: str, folder: Path) -> Self:
        """A relative path starts at `folder`. Raises InputError."""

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
    def layer(self) -> Packages | None:
        """What it needs installed in the agent's image."""
        return None

    def taken_by(self, agent: AgentSpec) -> Self:
        """Itself, as that agent takes it. Raises InputError if it cannot."""
        return self

    @abstractmethod
    def place(self, site: Site) -> Placed:
        """Put it where the user's own agent would find it."""

    def review(self, sites: Sequence[Site]) -> Iterable[str]:
        """What a reader must know of it on these tasks. Raises InputError if they cannot test it."""
        return ()

    @abstractmethod
    def missing(self, seen: Seen) -> Iterable[str]:
        """Each part of it that did not reach the model. Any stops the run."""

    def use(self, seen: Seen) -> Mapping[str, int]:
        """Counts for the trial's record, such as how often each part of it was called."""
        return {}

    @property
    def spec(self) -> AttachmentSpec:
        whole = digest(self.sha256, *(file.sha256 for file in self.files))
        return AttachmentSpec(
            kind=self.kind, name=self.name, sha256=whole, description=self.description
        )
