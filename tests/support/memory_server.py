"""A bare MCP memory that misbehaves as MODE says. Without the SDK it starts in no time."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

MODE, FILE = os.environ.get("MODE", ""), Path(os.environ["FILE"])
QUERY = {"type": "object", "properties": {"query": {"type": "string"}}, "required": ["query"]}

SCRIPT = json.loads(Path(os.environ["SCRIPT"]).read_text()) if "SCRIPT" in os.environ else {}
"""More `tools` to list, and `results` to give as they are, by query or tool."""


def flush(*_):
    time.sleep(3)
    FILE.with_name("flushed").touch()
    sys.exit()


def call(name, text="", query="", **more):
    if name not in ("save", "tidy", "find") or query == "echo":
        return json.dumps([name, {"query": query} | more])
    if name == "save":
        if MODE == "refuses" or (MODE == "picky" and "later step" not in text):
            return "rejected: not interesting"
        if MODE != "drops":
            with FILE.open("a") as file:
                print(json.dumps(text), file=file)
        return "saved, 70 tokens"
    notes = [json.loads(line) for line in FILE.open()] if FILE.exists() else []
    if name == "tidy":
        return call("save", f"tidied after {len(notes)}")
    match query:
        case "hang":
            time.sleep(600)
        case "crash":
            sys.exit("giving up")
        case "flood":
            return "x" * 5_000_000
        case "environment":
            return json.dumps(dict(os.environ))
        case "spawn":
            quiet = dict.fromkeys(("stdin", "stdout"), subprocess.DEVNULL)
            return str(subprocess.Popen(["sleep", "600"], **quiet).pid)
        case "daemon" | "daemon, then crash":
            subprocess.run(["sh", "-c", "trap '' TERM; setsid sh -c 'sleep 600 &'"], check=True)
            return "started" if query == "daemon" else sys.exit("giving up")
        case "trickle":
            while True:
                print(end=" ", flush=True)
                time.sleep(0.1)
        case "as JSON":
            hits = [{"about": "x" * 900, "text": note * 20} for note in notes[:3]]
            return json.dumps({"found": hits, "links": [{"to": "é"}]})
        case "where":
            return str(FILE)
        case "count":  # Reading changes the store.
            call("save", "a read")
            return str(len(notes))
    if MODE == "stuck":
        return notes[-2]
    found = "\n".join(note for note in notes if query in note)
    return found or (f"Nothing on {query} at {time.time()}" if MODE == "drops" else "")


if MODE == "broken":
    sys.exit("cannot find libfoo.so")
if MODE == "silent":
    time.sleep(600)
if MODE in ("flushes on SIGTERM", "never stops"):
    signal.signal(signal.SIGTERM, signal.SIG_IGN if MODE == "never stops" else flush)
for line in sys.stdin:
    request = json.loads(line)
    params = request.get("params") or {}
    asked = params.get("arguments", {}).get("query") or params.get("name")
    match request["method"]:
        case "server/discover" if MODE == "old":
            sys.exit("ValidationError: unknown method")
        case "initialize" if MODE == "new":
            supported = {"supported": ["2026-07-28"], "requested": params["protocolVersion"]}
            reply = {"error": {"code": -32022, "message": "too old", "data": supported}}
        case "server/discover" if MODE == "new":
            reply = {"result": {"supportedVersions": ["2026-07-28"], "capabilities": {"tools": {}}}}
        case "tools/list" if MODE == "pages for ever":
            reply = {"result": {"tools": [], "nextCursor": str(request["id"])}}
        case "tools/call" if asked in SCRIPT.get("results", {}):
            reply = {"result": SCRIPT["results"][asked]}
        case "initialize":
            version = request["params"]["protocolVersion"]
            info = {"name": "bare", "version": "1"}
            reply = {
                "result": {
                    "protocolVersion": version,
                    "capabilities": {"tools": {}},
                    "serverInfo": info,
                    "instructions": "Search before you read." if MODE == "instructs" else None,
                }
            }
        case "tools/list":
            first = not (request.get("params") or {}).get("cursor")
            tools = [
                {"name": name, "inputSchema": QUERY}
                for name in (["save", "tidy"] if first else ["find"])
            ] + SCRIPT.get("tools", [])
            more = first or MODE == "repeats its cursor"
            reply = {"result": {"tools": tools} | ({"nextCursor": "more"} if more else {})}
        case "tools/call":
            said = call(request["params"]["name"], **request["params"]["arguments"])
            reply = {"result": {"content": [{"type": "text", "text": said}]}}
        case _:
            reply = {"error": {"code": -32601, "message": "unknown"}}
    if MODE == "new" and "result" in reply:
        reply["result"] |= {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"}
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
    if MODE == "deaf" and params.get("cursor"):
        time.sleep(600)
if MODE == "flushes":
    flush()
if MODE == "fails to flush":
    sys.exit("the disk is full")
if MODE in ("flushes on SIGTERM", "never stops", "stays"):
    time.sleep(600)
