"""A suite and an agent as another package would write them, with nothing of ours but `api`."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Annotated

from outcome_bench import api

NOW = datetime(2026, 1, 1, tzinfo=UTC)


class LockerOptions(api.RunOptions):
    lockers: Annotated[int, api.Flag("N", "How many lockers there are.")] = 3


@dataclass(frozen=True)
class Lockers(api.Suite):
    """The codes of lockers, which only a memory can know."""

    count: int

    system = "Give the locker's code."
    options = LockerOptions

    @classmethod
    def open(cls, options, arms, stack, earlier):
        return api.Opened(cls(options.lockers), api.TaskSet(families=("code",)))

    def tasks(self):
        return [
            api.Task(
                id=f"locker-{n}",
                cluster=f"locker-{n}",
                family="code",
                corpus="gym",
                checkpoint="today",
                question=f"What is the code of locker {n}?",
                subject=api.Subject(name=f"locker {n}"),
                fields=(api.AnswerField(name="code", kind="text"),),
                key={"code": f"K{n * 37}"},
                evidence=(f"note-{n}",),
            )
            for n in range(self.count)
        ]

    def timelines(self, tasks):
        notes = {
            task.evidence[0]: api.Episode(
                id=task.evidence[0], kind="note", time=NOW, message=f"It is {task.key['code']}"
            )
            for task in tasks
        }
        yield [api.Stage("gym", "today", NOW, list(notes), notes.__getitem__)]


class LastWord:
    """Lets the model use its memory, and answers with the model's last word."""

    def solve(self, brief, sandbox, model, memory):
        actions = {action.tool.name: action for action in memory.actions} if memory else {}
        told = (memory.instructions, memory.instruction_file) if memory else ()
        talk = api.Conversation(
            system="\n".join([brief.system, *told]),
            question=brief.question,
            pushed=memory.pushed if memory else "",
            tools=[action.tool for action in actions.values()],
        )
        while True:  # At a limit, the model raises.
            reply = model.reply(talk)
            results = [actions[call.name].perform(call.parsed()) for call in reply.calls]
            talk = talk.replace(steps=(*talk.steps, api.Step(reply=reply, results=results)))
            if not results:
                answer = {field.name: reply.text.rpartition(" ")[2] for field in brief.fields}
                return api.Attempt(talk, api.Ending.ANSWERED, answer)
