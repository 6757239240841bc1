"""What a family in a package of your own imports."""

from outcome_bench.corpus.past import Past, Skip
from outcome_bench.records import AnswerField, Subject, Task
from outcome_bench.suites.questions.family import Draw, Family, Finding

__all__ = ["AnswerField", "Draw", "Family", "Finding", "Past", "Skip", "Subject", "Task"]
