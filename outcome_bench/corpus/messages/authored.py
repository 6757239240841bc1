"""What the author of a commit wrote about it, apart from what tools and habit added."""

import re

from outcome_bench.corpus.messages import prose

_BY_A_TOOL = re.compile(
    r"""
      <!--[\s\S]*?--> | <details[\s\S]*?</details>
    | ^[^\w\n]*(?:this\ (?:commit|change|patch|pr|pull\ request)\ (?:was|is|has\ been)\ )?
      (?:auto(?:matically)?[\ -]?)?
      (?:generated|created|made|built|written|authored|assisted|powered|sent|committed|submitted)
      (?:\ automatically)?\ (?:with|by|using|via)\b
      (?:.*https?://.*|(?:[\ :]+\S+){1,3}\ *$)
    | ^[\ \t]*(?:[a-z]+(?:-[a-z]+)*-(?:by|on|to|id|url|with|session|source|tested|link)
        |cc|reviewers|subscribers|reviewed\ by|approved\ by|differential\ revision
        |pull\ request\ resolved|piperorigin-revid|cr-[\w-]+):\ .*
    | ^[\ \t]*[-*]\ \[[\ x]\].*
    | ^merge\ (?:remote-tracking\ )?(?:branch|pull\ request)\ .*
    | ^bumps\ \[.*\]\(http[\s\S]*
    """,
    re.I | re.M | re.X,
)
_SAYS_NOTHING = re.compile(
    r"""
      (?:\W*(?:(?:clos|fix|resolv|address)(?:e[sd]?|ing)?|refs?|references?|related|relates|to|see
          |also|and|part|of|follow|up|for|issues?|prs?|bugs?|pull|request|gh|skip|ci|no|changelog
          |wip|n/a|none|minor|nits?|typos?|lint(?:ing|er)?|format(?:ting)?|rebased?|updated?s?|oops
          |docs|tests?|review|comments|feedback|more|[0-9a-f]{7,64}|\d+)\b)*\W*
    """,
    re.I | re.X,
)
_NOT_PROSE = re.compile(r"```[\s\S]*?```|^(?:[ ]{4}|\t|>|#+ ).*", re.M)
_SQUASHED = re.compile(r"^\* .*", re.M)
_NAMES_A_REVERT = re.compile(r'^Revert ".*"$', re.M)
OWN_NUMBER = re.compile(r"\(#\d+\)[ \t]*$", re.M)
_LEAST_WORDS = 3


def own_words(message: str) -> str:
    """The message without trailers, a tool's footer, or what is left of a template."""
    subject, _, rest = prose.without_boilerplate(message).partition("\n")
    return prose.without_boilerplate(f"{subject}\n{_BY_A_TOOL.sub('', rest)}")


def says_nothing(sentence: str) -> bool:
    """Whether it only points elsewhere or notes a chore, as `Closes #12` and `Fix lint` do."""
    return bool(_SAYS_NOTHING.fullmatch(prose.REFERENCE.sub(" ", sentence)))


def explains(message: str) -> bool:
    """Whether the body has a sentence of the author's. The subjects of squashed commits are none."""
    subject, _, body = own_words(message).partition("\n\n")
    body = _NAMES_A_REVERT.sub("", body)
    if OWN_NUMBER.search(subject):
        body = _SQUASHED.sub("", body)
    return any(
        len(re.findall(r"[^\W\d]{2,}", prose.REFERENCE.sub(" ", sentence))) >= _LEAST_WORDS
        for sentence in prose.sentences(_NOT_PROSE.sub("", body))
        if not says_nothing(sentence) and sentence.rstrip(".") not in subject
    )
