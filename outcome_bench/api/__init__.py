"""What Python programs and the command line both call.

The names here are the public interface: the commands, what they return, and all that a suite or an
agent of your own needs. Each is imported on first use, because the libraries behind them are slow.
"""

import ast
import functools
import importlib
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from outcome_bench.agents.memory import AttachedMemory as AttachedMemory
    from outcome_bench.agents.protocol import Agent as Agent
    from outcome_bench.agents.protocol import Attempt as Attempt
    from outcome_bench.agents.protocol import Brief as Brief
    from outcome_bench.agents.toolbox import Action as Action
    from outcome_bench.analysis.database import Database as Database
    from outcome_bench.analysis.results import Comparison as Comparison
    from outcome_bench.analysis.results import Report as Report
    from outcome_bench.commands.clean import clean as clean
    from outcome_bench.commands.conventions import Conventions as Conventions
    from outcome_bench.commands.conventions import conventions as conventions
    from outcome_bench.commands.doctor import Finding as Finding
    from outcome_bench.commands.doctor import doctor as doctor
    from outcome_bench.commands.listing import available as available
    from outcome_bench.commands.mine import mine as mine
    from outcome_bench.commands.probe import Probed as Probed
    from outcome_bench.commands.probe import probe as probe
    from outcome_bench.commands.run import Run as Run
    from outcome_bench.commands.run import StoppedAfterALook as StoppedAfterALook
    from outcome_bench.commands.run import plan_run as plan_run
    from outcome_bench.commands.run import run as run
    from outcome_bench.errors import BenchError as BenchError
    from outcome_bench.errors import Fault as Fault
    from outcome_bench.errors import InputError as InputError
    from outcome_bench.errors import Stopped as Stopped
    from outcome_bench.experiment.options import Options as Options
    from outcome_bench.models.meter import LimitReached as LimitReached
    from outcome_bench.models.meter import Meter as Meter
    from outcome_bench.preflight.preflight import Preflight as Preflight
    from outcome_bench.preflight.preflight import preflight as preflight
    from outcome_bench.publishing.compare import compare as compare
    from outcome_bench.publishing.compare import is_worse as is_worse
    from outcome_bench.publishing.export import export as export
    from outcome_bench.publishing.publish import publish as publish
    from outcome_bench.publishing.publish import register as register
    from outcome_bench.publishing.verify import Verification as Verification
    from outcome_bench.publishing.verify import verify as verify
    from outcome_bench.records.chat import Conversation as Conversation
    from outcome_bench.records.chat import Reply as Reply
    from outcome_bench.records.chat import Step as Step
    from outcome_bench.records.chat import Tool as Tool
    from outcome_bench.records.chat import ToolCall as ToolCall
    from outcome_bench.records.chat import ToolResult as ToolResult
    from outcome_bench.records.design import Design as Design
    from outcome_bench.records.design import Limits as Limits
    from outcome_bench.records.design import TaskSet as TaskSet
    from outcome_bench.records.episodes import Episode as Episode
    from outcome_bench.records.episodes import Stage as Stage
    from outcome_bench.records.section import Section as Section
    from outcome_bench.records.tasks import AnswerField as AnswerField
    from outcome_bench.records.tasks import Subject as Subject
    from outcome_bench.records.tasks import Task as Task
    from outcome_bench.records.trials import Ending as Ending
    from outcome_bench.results.exploring import Rows as Rows
    from outcome_bench.results.exploring import Shown as Shown
    from outcome_bench.results.exploring import show as show
    from outcome_bench.results.exploring import sql as sql
    from outcome_bench.results.pages import page as page
    from outcome_bench.results.reporting import report as report
    from outcome_bench.sandbox.protocol import Sandbox as Sandbox
    from outcome_bench.sandbox.protocol import SandboxSpec as SandboxSpec
    from outcome_bench.setup.arm import Arm as Arm
    from outcome_bench.suites.options import Flag as Flag
    from outcome_bench.suites.options import RunOptions as RunOptions
    from outcome_bench.suites.parts import AddsToReport as AddsToReport
    from outcome_bench.suites.parts import Mined as Mined
    from outcome_bench.suites.parts import MinesTasks as MinesTasks
    from outcome_bench.suites.protocol import Needs as Needs
    from outcome_bench.suites.protocol import Opened as Opened
    from outcome_bench.suites.protocol import Suite as Suite
    from outcome_bench.suites.scoring.protocol import Score as Score
    from outcome_bench.suites.scoring.protocol import Scorer as Scorer
    from outcome_bench.suites.scoring.typed_fields import TypedFields as TypedFields


@functools.cache
def _modules() -> dict[str, str]:
    """Where each public name is, as the imports above say."""
    source = ast.parse(Path(__file__).read_text(encoding="utf-8"))
    (public,) = (node for node in source.body if isinstance(node, ast.If))
    imports = (node for node in public.body if isinstance(node, ast.ImportFrom))
    return {alias.name: str(node.module) for node in imports for alias in node.names}


def __getattr__(name: str) -> Any:
    if name not in _modules():
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(_modules()[name]), name)


def __dir__() -> list[str]:
    return sorted(_modules())
