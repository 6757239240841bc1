"""The result of an MCP tool as text, with nothing left out unannounced and nothing said twice."""

import base64
import json
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from outcome_bench.base.parsing import leaves
from outcome_bench.base.text import decode

_TEXTUAL = re.compile(r"text/|application/(.*\+)?(json|xml|yaml)\b")
_REST_OF_A_KEY = re.compile(r'\w*"?:')


class Reply(NamedTuple):
    text: str
    """Its text blocks, or else its structured content."""
    documents: tuple[str, ...]
    """Its structured content and embedded resources, each of which may be JSON."""
    shown: str
    """All of it, for the agent."""
    refused: bool

    def search(self, pattern: str) -> re.Match[str] | None:
        """Beside the text, a key alone is no match: `saved` is not found in {"saved": false}."""
        beside = (
            found
            for document in self.documents
            for found in re.finditer(pattern, document)
            if not _REST_OF_A_KEY.match(document, found.end())
        )
        return re.search(pattern, self.text or self.shown) or next(beside, None)


def reply_of(result: dict[str, Any]) -> Reply:
    blocks = result.get("content") or ()
    texts = [block["text"] for block in blocks if block.get("type") == "text"]
    embedded = [text for block in blocks if (text := _embedded(block))]
    shown = list(map(_shown, blocks))
    data = result.get("structuredContent")
    structured = json.dumps(data, ensure_ascii=False) if data else ""
    text = "\n".join(texts)
    if structured and not text:
        shown = [*filter(None, shown), structured]
    elif structured and not _carried(data, texts + embedded):
        shown.append(structured)
    documents = tuple(filter(None, [structured, *embedded]))
    return Reply(text or structured, documents, "\n".join(shown), bool(result.get("isError")))


def _embedded(block: dict[str, Any]) -> str | None:
    resource = block.get("resource") or {}
    if "blob" in resource and _TEXTUAL.match(resource.get("mimeType") or ""):
        with suppress(ValueError):
            return decode(base64.b64decode(resource["blob"]))
    text: str | None = resource.get("text")
    return text


def _shown(block: dict[str, Any]) -> str:
    about = block.get("resource") or block

    def fields(*keys: str) -> list[str]:
        return [str(about[key]) for key in keys if about.get(key)]

    if block.get("type") == "text":
        return str(block["text"])
    if block.get("type") == "resource_link":
        link = f"[link: {', '.join(fields('name', 'title', 'uri'))}]"
        return " ".join([link, *fields("description")])
    if (text := _embedded(block)) is not None:
        return f"[{about.get('uri', 'resource')}]\n{text}"
    return f"[not shown: {', '.join([str(block.get('type')), *fields('mimeType', 'uri')])}]"


def _carried(data: Any, texts: Sequence[str]) -> bool:
    """Whether the text has every value of `data`. Servers are asked to send it in both forms."""
    parsed: set[object] = set()
    for text in texts:
        with suppress(ValueError, RecursionError):
            parsed.update(leaves(json.loads(text)))
    whole = "\n".join(texts)
    return all(value in parsed or str(value) in whole for value in leaves(data))
