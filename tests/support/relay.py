"""A socket in front of the real Docker engine, which a test can make fail without harming it."""

import json
import os
import socket
import tempfile
import threading
from contextlib import suppress
from pathlib import Path


def refusal(status, message):
    body = json.dumps({"message": message})
    head = f"HTTP/1.1 {status} No\r\nContent-Type: application/json\r\nContent-Length: {len(body)}"
    return f"{head}\r\n\r\n{body}".encode()


def _end(connection):
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)
    connection.close()


class Relay:
    """`change` is given what the client sends. It returns a request to pass on, or a response."""

    def __init__(self, engine):
        self.change = lambda data: data
        self._upstream = engine.address.url.removeprefix("unix://")
        self._folder = tempfile.TemporaryDirectory()  # A socket's path must be short.
        self._path = Path(self._folder.name, "relay.sock")
        self.address = f"unix://{self._path}"
        self._open = []

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        self._folder.cleanup()

    def start(self):
        self._listener = socket.socket(socket.AF_UNIX)
        self._listener.bind(os.fspath(self._path))
        self._listener.listen()
        threading.Thread(target=self._accept, args=[self._listener], daemon=True).start()

    def stop(self):
        self._path.unlink(missing_ok=True)
        _end(self._listener)
        self.cut()

    def cut(self):
        """Breaks the open connections, and goes on taking new ones."""
        ending, self._open = self._open, []
        for each in ending:
            _end(each)

    def stop_at(self, request):
        def change(data):
            if request in data:
                self.stop()
            return data

        self.change = change

    def refuse(self, request, status, message):
        self.change = lambda data: refusal(status, message) if request in data else data

    def _socket(self):
        self._open.append(made := socket.socket(socket.AF_UNIX))
        return made

    def _accept(self, listener):
        with suppress(OSError):
            while True:
                client, engine = listener.accept()[0], self._socket()
                self._open.append(client)
                engine.connect(self._upstream)
                for way in ((client, engine, True), (engine, client, False)):
                    threading.Thread(target=self._carry, args=way, daemon=True).start()

    def _carry(self, source, target, asking):
        with suppress(OSError):
            refused = False
            while data := source.recv(1 << 16):
                data = self.change(data) if asking else data
                if asking and data.startswith(b"HTTP/"):
                    source.sendall(data.replace(b"\r\n", b"\r\nConnection: close\r\n", 1))
                    refused = True
                elif not refused:
                    target.sendall(data)
            target.shutdown(socket.SHUT_WR)
