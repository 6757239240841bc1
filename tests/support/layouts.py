"""Many ways for a memory to show the same commits."""

import html
import json
import re
import textwrap
from datetime import date
from typing import NamedTuple


class Shown(NamedTuple):
    id: str
    day: str
    text: str

    @property
    def short(self):
        return self.id[:7]

    @property
    def usual(self):
        return f"commit {self.short} ({self.day})\n{self.text}"

    @property
    def line(self):
        return " ".join(self.text.split())

    @property
    def subject(self):
        return self.text.partition("\n")[0]

    @property
    def rest(self):
        return self.text.partition("\n")[2]

    @property
    def cell(self):
        return self.text.replace("|", "\\|").replace("\n", "<br>")

    @property
    def in_words(self):
        return f"{date.fromisoformat(self.day):%B %d, %Y}"


def each(form, between="\n", before="", after=""):
    return lambda hits: before + between.join(map(form, hits)) + after


def wrapped(text):
    return textwrap.fill(text, 60, break_long_words=False, break_on_hyphens=False)


def record(hit):
    return {"text": hit.text, "score": 0.8123456, "metadata": {"id": hit.id, "date": hit.day}}


def sorted_fields(hit):
    message, diff = re.match(r"(?s)(.*?)(diff --git.*|$)", hit.text).groups()
    return {"body": message, "commit": hit.id, "date": f"{hit.day}T10:00:00Z", "patch": diff}


UUID = "123e4567-e89b-12d3-a456-426614174000"
LAYOUTS = {
    "usual": each(lambda h: h.usual),
    "another heading": each(lambda h: f"On {h.day}, change {h.short}:\n{h.text}"),
    "markdown": each(lambda h: f"### `{h.short}` — {h.in_words}\n\n{h.text}", "\n\n"),
    "full hash": each(lambda h: f"[{h.id}] {h.day} {h.text}"),
    "upper case": each(lambda h: f"COMMIT {h.id[:12].upper()} ({h.day})\n{h.text}"),
    "git log": each(
        lambda h: (
            f"commit {h.id}\nDate:   {h.day} 10:00:00 +0000\n\n{textwrap.indent(h.text, '    ')}"
        )
    ),
    "id last": each(lambda h: f"{h.text}\n(commit {h.short}, {h.day})", "\n\n"),
    "date first, id last": each(lambda h: f"{h.day}: {h.text} [{h.short}]"),
    "labels last": each(lambda h: f"{h.text}\nsource: {h.id}\ndate: {h.day}", "\n---\n"),
    "id after the subject": each(lambda h: f"{h.subject} ({h.short}, {h.day})\n{h.rest}"),
    "id under the subject": each(lambda h: f"{h.subject}\n{h.short} · {h.day}\n{h.rest}", "\n\n"),
    "a line each": each(lambda h: f"{h.short} {h.day} {h.line}"),
    "one line": each(lambda h: f"On {h.day}, change {h.short}: {h.line}", " "),
    "one line, id last": each(lambda h: f"{h.line} ({h.short}, {h.day})", " "),
    "rewrapped": each(lambda h: wrapped(" ".join(h.usual.split())), "\n\n"),
    "rewrapped, id last": each(lambda h: wrapped(f"{h.line} (see {h.short} on {h.day})")),
    "bullets": each(lambda h: f"- {h.short} ({h.day}): " + h.text.replace("\n", "\n  ")),
    "a bullet a line": each(lambda h: textwrap.indent(h.usual, "- ")),
    "numbered": lambda hits: "\n".join(f"{n}. {h.usual}" for n, h in enumerate(hits, 1)),
    "quoted": each(lambda h: textwrap.indent(h.usual, "> ", bool)),
    "fenced": each(lambda h: f"**{h.short}** ({h.day})\n```diff\n{h.text}\n```"),
    "crlf": each(lambda h: h.usual.replace("\n", "\r\n"), "\r\n"),
    "framed": each(
        lambda h: f"Memory {UUID} (score 0.9123456)\n{h.usual}",
        before="Here is all that I could find about this in the notes that you gave me:\n\n",
        after="\n\nAsk again for more.",
    ),
    "table": each(
        lambda h: f"| {h.short} | {h.day} | {h.cell} |", before="| id | day | text |\n|--|--|--|\n"
    ),
    "table, id last": each(
        lambda h: f"| {h.day} | {h.cell} | {h.id} |", before="| day | text | id |\n|--|--|--|\n"
    ),
    "csv": each(
        lambda h: '{},{},"{}"'.format(h.id, h.day, h.text.replace('"', '""')),
        before="id,day,text\n",
    ),
    "day first": each(
        lambda h: f"== {h.short} / {date.fromisoformat(h.day):%d.%m.%Y} ==\n{h.text}"
    ),
    "xml": each(lambda h: f'<hit id="{h.id}" date="{h.day}">{html.escape(h.text)}</hit>'),
    "yaml": each(
        lambda h: f"- text: |\n{textwrap.indent(h.text, '    ')}\n  id: {h.id}\n  date: {h.day}"
    ),
    "json texts": lambda hits: json.dumps([h.usual for h in hits]),
    "json lines": each(lambda h: json.dumps({"id": h.id, "date": h.day, "text": h.text})),
    "json, id last": lambda hits: json.dumps({"results": list(map(record, hits))}),
    "json, id between": lambda hits: json.dumps(list(map(sorted_fields, hits)), indent=2),
    "json by id": lambda hits: json.dumps({h.id: f"{h.day}\n{h.text}" for h in hits}),
    "json in json": lambda hits: json.dumps({"result": json.dumps(list(map(record, hits)))}),
    "python": lambda hits: repr(list(map(record, hits))),
}
