"""Lines in the shapes that Claude Code and Codex write."""

from datetime import UTC, datetime, timedelta

NOON = datetime(2024, 1, 1, 12, tzinfo=UTC)


def claude(kind, content, time=NOON, cwd="/src/shop", **more):
    message = {"id": "m", "content": content}
    return {"type": kind, "cwd": str(cwd), "timestamp": time.isoformat(), "message": message} | more


def queue(operation, content=None):
    line = {"type": "queue-operation", "operation": operation, "timestamp": NOON.isoformat()}
    return line | ({"content": content} if content else {})


def attached(prompt, **more):
    attachment = {"type": "queued_command", "prompt": prompt, "commandMode": "prompt"} | more
    return {"type": "attachment", "timestamp": NOON.isoformat(), "attachment": attachment}


def codex(kind, **payload):
    return {"type": kind, "timestamp": "2024-01-01T13:00:00Z", "payload": payload}


def header(name, cwd="/src/shop", **more):
    return codex("session_meta", id=name, cwd=str(cwd), **more)


def message(role, *texts):
    return codex("response_item", type="message", role=role, content=[{"text": t} for t in texts])


def dated(lines, hour=0):
    """The lines a second apart, from that many hours after noon."""
    times = (NOON + timedelta(hours=hour, seconds=n) for n in range(len(lines)))
    return [line | {"timestamp": t.isoformat()} for line, t in zip(lines, times, strict=True)]
