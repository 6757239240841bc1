"""A bare MCP memory that misbehaves as MODE says. Without the SDK it starts in no time."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

MODE, FILE = os.environ.get("MODE", ""), Path(os.environ["FILE"])
QUERY = {"type": "object", "properties": {"query": {"type": "string"}}, "required": ["query"]}


def call(name, text="", query=""):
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
for line in sys.stdin:
    request = json.loads(line)
    match request["method"]:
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
            ]
            reply = {"result": {"tools": tools} | ({"nextCursor": "more"} if first else {})}
        case "tools/call":
            said = call(request["params"]["name"], **request["params"]["arguments"])
            reply = {"result": {"content": [{"type": "text", "text": said}]}}
        case _:
            reply = {"error": {"code": -32601, "message": "unknown"}}
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
