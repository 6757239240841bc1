"""`script/keywords` searches commit messages for the question's words, and names the best match."""

import shlex
from collections import Counter

from outcome_bench.base.text import keywords, passage
from outcome_bench.errors import InputError
from outcome_bench.models.scripted import Play
from outcome_bench.records import Conversation
from outcome_bench.suites.scripts import reading

_COMMON = 200
"""A word that so many messages have is no help."""


def search_messages(conversation: Conversation) -> Play:
    """A rare word counts for most, and the newest commit wins a tie. It gives no value or reason."""
    if not any(tool.name == "shell" for tool in conversation.tools):
        raise InputError("script/keywords runs `git log --grep`. Give --tools shell.")
    question = conversation.question
    words = keywords(passage(question) or reading.quoted(question)[0])[:30]
    search = f'git log --no-merges -n {_COMMON} --format=%h -i -F --grep="$word"'
    votes: Counter[str] = Counter()
    for at in range(0, len(words), 4):
        some = shlex.join(words[at : at + 4])
        listed = yield "shell", {"command": f"for word in {some}; do echo = $({search}); done"}
        for commits in (line.split()[1:] for line in listed.split("\n") if line.startswith("=")):
            votes.update(dict.fromkeys(commits, 1 / len(commits)) if commits else {})
    best = next((commit for commit, _ in votes.most_common(1)), "none")
    answer = dict.fromkeys(reading.answer_fields(conversation), "none") | {"commit": best}
    if "status" in answer:
        answer["status"] = "undone" if passage(question) else "removed"
    return answer
