"""--call-seconds covers the whole of a call, however the server spreads its bytes."""

import socketserver
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from outcome_bench.models.protocol import Transient
from tests.support.dialects import ASKED, CHAT, DIALECTS, model_at

IN_HEADERS = b"HTTP/1.1 200 OK\r\nX-Slow: "
IN_BODY = b"HTTP/1.1 200 OK\r\nContent-Length: 9999\r\n\r\n"
IN_AN_ERROR = b"HTTP/1.1 500 Broken\r\nContent-Length: 9999\r\n\r\n"


class Drip(socketserver.BaseRequestHandler):
    def handle(self):
        self.request.recv(65536)
        self.server.asked.set()
        try:
            self.request.sendall(self.server.start)
            for _ in range(160):
                time.sleep(0.05)
                self.request.sendall(b" ")
        except OSError:
            self.server.hung_up.set()


@pytest.fixture
def drip():
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Drip) as server:
        server.url = f"http://127.0.0.1:{server.server_address[1]}/v1"
        server.start, server.asked, server.hung_up = IN_BODY, threading.Event(), threading.Event()
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize("start", [IN_HEADERS, IN_BODY, IN_AN_ERROR], ids=["head", "body", "error"])
def test_a_reply_that_comes_a_byte_at_a_time_is_hung_up_on(drip, dialect, start):
    drip.start = start
    with model_at(drip, dialect, call_seconds=1.5) as model:
        with pytest.raises(Transient, match="--call-seconds") as caught:
            model.reply(ASKED)
        assert drip.hung_up.wait(5)
    assert caught.value.maybe_billed


def test_closing_the_model_ends_a_call_that_is_under_way(drip):
    with ThreadPoolExecutor() as pool:
        with model_at(drip, CHAT) as model:
            call = pool.submit(model.reply, ASKED)
            assert drip.asked.wait(30)
        assert call.exception(5).maybe_billed
        assert drip.hung_up.wait(5)
    with pytest.raises(Transient, match="closed"):
        model.reply(ASKED)
