"""What Python programs and the command line both call.

The names here are the public interface: the commands, what they return, and all that a suite or an
agent of your own needs. Each is imported on first use, because the libraries behind them are slow.
"""

import importlib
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
    from outcome_bench.commands.doctor import Finding as Finding
    from outcome_bench.commands.doctor import doctor as doctor
    from outcome_bench.commands.listing import available as available
    from outcome_bench.commands.mine import mine as mine
    from outcome_bench.commands.probe import Probed as Probed
    from outcome_bench.commands.probe import probe as probe
    from outcome_bench.commands.run import Run as Run
    from outcome_bench.commands.run import plan_run as plan_run
    from outcome_bench.commands.run import run as run
    from outcome_bench.errors import BenchError as BenchError
    from outcome_bench.errors import Fault as Fault
    from outcome_bench.errors import InputError as InputError
    from outcome_bench.errors import Stopped as Stopped
    from outcome_bench.experiment.options import Options as Options
    from outcome_bench.memory.arm import Arm as Arm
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
    from outcome_bench.results.reporting import page as page
    from outcome_bench.results.reporting import report as report
    from outcome_bench.sandbox.protocol import Sandbox as Sandbox
    from outcome_bench.sandbox.protocol import SandboxSpec as SandboxSpec
    from outcome_bench.suites.options import Flag as Flag
    from outcome_bench.suites.options import RunOptions as RunOptions
    from outcome_bench.suites.protocol import Opened as Opened
    from outcome_bench.suites.protocol import Suite as Suite
    from outcome_bench.suites.questions.mining import Mined as Mined
    from outcome_bench.suites.scoring.protocol import Score as Score
    from outcome_bench.suites.scoring.protocol import Scorer as Scorer
    from outcome_bench.suites.scoring.typed_fields import TypedFields as TypedFields

_MODULES = {
    "agents.memory": ("AttachedMemory",),
    "agents.protocol": ("Agent", "Attempt", "Brief"),
    "agents.toolbox": ("Action",),
    "analysis.database": ("Database",),
    "analysis.results": ("Comparison", "Report"),
    "commands.clean": ("clean",),
    "commands.doctor": ("Finding", "doctor"),
    "commands.listing": ("available",),
    "commands.mine": ("mine",),
    "commands.probe": ("Probed", "probe"),
    "commands.run": ("Run", "plan_run", "run"),
    "errors": ("BenchError", "Fault", "InputError", "Stopped"),
    "experiment.options": ("Options",),
    "memory.arm": ("Arm",),
    "models.meter": ("LimitReached", "Meter"),
    "preflight.preflight": ("Preflight", "preflight"),
    "publishing.compare": ("compare", "is_worse"),
    "publishing.export": ("export",),
    "publishing.publish": ("publish", "register"),
    "publishing.verify": ("Verification", "verify"),
    "records.chat": ("Conversation", "Reply", "Step", "Tool", "ToolCall", "ToolResult"),
    "records.design": ("Design", "Limits", "TaskSet"),
    "records.episodes": ("Episode", "Stage"),
    "records.section": ("Section",),
    "records.tasks": ("AnswerField", "Subject", "Task"),
    "records.trials": ("Ending",),
    "results.exploring": ("Rows", "Shown", "show", "sql"),
    "results.reporting": ("page", "report"),
    "sandbox.protocol": ("Sandbox", "SandboxSpec"),
    "suites.questions.mining": ("Mined",),
    "suites.options": ("Flag", "RunOptions"),
    "suites.protocol": ("Opened", "Suite"),
    "suites.scoring.protocol": ("Score", "Scorer"),
    "suites.scoring.typed_fields": ("TypedFields",),
}


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(importlib.import_module(f"outcome_bench.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(name for names in _MODULES.values() for name in names)
