"""The way out of a container that has no network."""

import hashlib
import random
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import pytest

from outcome_bench.base.listening import next_caller, taking
from outcome_bench.errors import Fault
from outcome_bench.sandbox import channel
from outcome_bench.sandbox.engine import Engine
from outcome_bench.sandbox.inside import DockerSandbox
from outcome_bench.sandbox.protocol import SOCKETS, SandboxSpec, socket_named
from tests.support.engines import signal_channel
from tests.support.relay import Relay

PORT, FILE = 8000, socket_named("a")
CALLERS = f"""use IO::Socket; $| = 1;
sub port {{ IO::Socket::INET->new("127.0.0.1:{PORT}") or die $! }}
sub file {{ IO::Socket::UNIX->new("{FILE}") or die $! }}
"""


@pytest.fixture
def spec():
    return SandboxSpec.empty()


@pytest.fixture
def box(in_docker, spec):
    with in_docker.open(spec.replace(sockets=(PORT, FILE), env={"PERL_UNICODE": "SD"})) as opened:
        yield opened


@pytest.fixture
def start(box):
    with ThreadPoolExecutor(1) as pool:
        yield lambda script: pool.submit(perl, box, script)
        box.interrupt()


def perl(box, script):
    return box.run(["env", "-i", "perl", "-e", CALLERS + script], {}, 120, 1 << 20).text


def caller(box, address=PORT):
    connection = next_caller(box.listener(address), 60)
    connection.settimeout(60)
    return connection


def rest(connection):
    with connection.makefile("rb") as reader:
        return reader.read()


def test_more_callers_than_fit_at_once_each_get_their_own_answer(box):
    def answer(connection):
        with connection:
            connection.sendall(rest(connection) * 2)

    def take(connection):
        threading.Thread(target=answer, args=[connection]).start()

    many = channel.MOST_CONNECTIONS + 20
    script = f"""@all = map {{ (port, file) }} 1 .. {many};
    for (0 .. $#all) {{ print {{ $all[$_] }} "$_,"; shutdown $all[$_], 1 }}
    print <$_> for @all"""
    with taking(box.listener(PORT), take), taking(box.listener(FILE), take):
        assert perl(box, script) == "".join(f"{n},{n}," for n in range(2 * many))


def test_every_byte_arrives_and_this_side_may_end_its_half_first(box, start):
    data = random.Random(0).randbytes(10 * channel.WINDOW)
    done = start("$c = port; local $/; $all = <$c>; print $c $all; print length $all")
    with caller(box) as connection:
        connection.sendall(data)
        connection.shutdown(socket.SHUT_WR)
        assert hashlib.sha256(rest(connection)).digest() == hashlib.sha256(data).digest()
    assert done.result() == str(len(data))


def test_a_reader_that_waits_holds_up_only_its_own_writer(box, start):
    """Neither side ever reads the first connection. The second goes on, a line at a time."""
    done = start(
        """$stuck = file; $stuck->blocking(0); $free = port;
        while (<$free>) { $sent += $size while $size = syswrite $stuck, "x" x 65536; print $free $_ }
        print $sent"""
    )
    with caller(box, FILE) as stuck, caller(box) as free:
        stuck.setblocking(False)
        sent = 0
        for _ in range(100):
            with suppress(BlockingIOError):
                sent += stuck.send(bytes(1 << 20))
            free.sendall(b"a\n")
            assert free.recv(2) == b"a\n"
        free.shutdown(socket.SHUT_WR)
        for total in (sent, int(done.result())):
            assert channel.WINDOW <= total < 8 * channel.WINDOW


def test_a_connection_that_is_closed_here_makes_room_though_its_caller_keeps_it(box):
    count = channel.MOST_CONNECTIONS + 5
    with taking(box.listener(FILE), socket.socket.close):
        assert (
            perl(box, f"for (1 .. {count}) {{ push @kept, $c = file; <$c>; print 1 }}")
            == "1" * count
        )


def test_the_agent_can_neither_end_the_channel_nor_take_its_place(box, start):
    script = f"""id -u; ls /sys/class/net; pid=$(grep -lx channel /proc/*/comm | cut -d/ -f3)
    test -n "$pid" || exit; exec 2>/dev/null
    kill $pid || echo lives; echo > /proc/$pid/fd/1 || echo unheard
    rm -f {FILE} || echo stays; mv {SOCKETS} {SOCKETS}2 || echo fixed"""
    seen = box.run(["sh", "-c", script], {}, 60, 1000).text.split()
    assert seen == ["65534", "lo", "lives", "unheard", "stays", "fixed"]
    done = start("$c = file; print <$c>")
    with caller(box, FILE) as connection:
        connection.sendall(b"here")
    assert done.result() == "here"


@pytest.mark.parametrize("script", ["$c = port; <$c>", "port; sleep 600"], ids=["ends", "waits"])
def test_a_command_whose_channel_is_killed_has_no_result(box, start, engine, script):
    done = start(script)
    with caller(box):
        signal_channel(engine, box.id, "KILL")
        with pytest.raises(Fault, match="channel to the container broke"):
            done.result()
    assert next_caller(box.listener(FILE), 60) is None
    with pytest.raises(Fault, match="channel to the container broke"):
        perl(box, "sleep 600")


def test_a_channel_that_has_gone_silent_is_broken(box, engine, monkeypatch):
    monkeypatch.setattr(channel, "ANSWER_SECONDS", 0.1)
    signal_channel(engine, box.id, "STOP")
    with pytest.raises(Fault, match="no answer"):
        perl(box, "")


def test_what_stops_it_from_starting_is_named(in_docker, spec):
    opening = in_docker.open(spec.replace(sockets=("/nowhere/a",)))
    with pytest.raises(Fault, match="/nowhere/a: No such file"), opening:
        pass


def test_a_command_whose_output_is_cut_off_has_no_result(engine, in_docker, spec, monkeypatch):
    """It is still running, so the engine has no status for it."""
    with Relay(engine) as relay, in_docker.open(spec.replace(sockets=(PORT,))) as opened:
        monkeypatch.setenv("DOCKER_HOST", relay.address)
        with closing(Engine()) as through, ThreadPoolExecutor(1) as pool:
            done = pool.submit(perl, DockerSandbox(through, opened.id, None), "port; sleep 600")
            with caller(opened):
                relay.cut()
            with pytest.raises(Fault):
                done.result()
