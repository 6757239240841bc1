"""The families as the second rules have them, so that what was mined by those can be checked.

They dispute no key, take every link for a source, and leave a link's label in a question.
"""

from typing import ClassVar

from outcome_bench.corpus.messages import authored, changelogs
from outcome_bench.corpus.past import Past
from outcome_bench.records.tasks import SECOND_RULES, Task
from outcome_bench.suites.git.attempt import Attempt
from outcome_bench.suites.git.constant import Constant
from outcome_bench.suites.git.described import Described
from outcome_bench.suites.git.introduced import Introduced
from outcome_bench.suites.git.proposal import Proposal
from outcome_bench.suites.git.reverted import Reverted
from outcome_bench.suites.questions.family import Family


class Second(Family):
    rules: ClassVar[int | None] = SECOND_RULES

    def dispute(self, past: Past, task: Task) -> str | None:
        return None


class SecondDescribed(Second, Described):
    describe = staticmethod(changelogs.with_labels)


class SecondReverted(Second, Reverted):
    describe = staticmethod(changelogs.with_labels)


class SecondConstant(Second, Constant):
    references = staticmethod(authored.cited)


class SecondIntroduced(Second, Introduced):
    pass


class SecondAttempt(Second, Attempt):
    pass


class SecondProposal(Second, Proposal):
    pass
