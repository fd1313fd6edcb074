"""The sockets: one thread lets callers in and counts their requests, and workers answer them."""

import socket
import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import NamedTuple
from urllib.parse import urlsplit

import zmq

from igds.errors import IgdsError
from igds.keys import KeyPair
from igds.protocol import MAX_REQUEST_BYTES, encode_refusal
from igds_server.daemon.access import Caller, Gate

MAX_IN_FLIGHT = 256
MAX_IN_FLIGHT_PER_KEY = 64
MAX_BYTES_IN_FLIGHT = 8 * MAX_REQUEST_BYTES
MAX_UNSENT_BYTES_PER_KEY = 128 << 20
LARGE_REPLY_BYTES = 64 << 10
DRAIN_S = 30

ZAP_ADDRESS = "inproc://zeromq.zap.01"
"""Where ZeroMQ asks whether a key may connect (RFC 27). With nobody there, any key could."""


class _Job(NamedTuple):
    peer: bytes
    request: bytes
    caller: Caller
    arrived: float


class _Unsent(NamedTuple):
    key: str
    size: int
    tracker: zmq.MessageTracker


class Server:
    def __init__(
        self,
        answer: Callable[[bytes, Caller, float], bytes],
        bind: str,
        keys: KeyPair,
        gate: Gate,
        workers: int,
    ) -> None:
        endpoint = _endpoint(bind)
        self._answer, self._gate, self._workers = answer, gate, workers
        self._jobs: SimpleQueue[_Job | None] = SimpleQueue()
        self._replies: SimpleQueue[tuple[_Job, bytes]] = SimpleQueue()
        self._in_flight: Counter[str] = Counter()
        self._bytes_in_flight = 0
        self._unsent: list[_Unsent] = []
        self._stop_by: float | None = None
        # ZeroMQ's sockets belong to one thread. Workers and signal handlers ring this instead.
        self._bell, self._bell_push = socket.socketpair()
        self._bell_push.setblocking(False)
        self._context = zmq.Context()
        self._zap = self._context.socket(zmq.REP)
        self._zap.bind(ZAP_ADDRESS)
        self._front = front = self._context.socket(zmq.ROUTER)
        front.curve_server, front.curve_secretkey = True, bytes.fromhex(keys.secret)
        front.zap_domain = b"igds"
        # Past this ZeroMQ hangs up in silence, so there is room above the limit to say why not.
        front.maxmsgsize = 2 * MAX_REQUEST_BYTES
        front.rcvhwm, front.sndhwm = 4, 2 * MAX_IN_FLIGHT_PER_KEY
        front.handshake_ivl, front.tcp_keepalive = 5000, 1
        front.ipv6 = "[" in endpoint
        try:
            front.bind(endpoint)
        except zmq.ZMQError as error:
            self._close()
            raise IgdsError(f"can't listen on {bind}: {zmq.strerror(error.errno or 0)}") from None
        self.address = front.getsockopt_string(zmq.LAST_ENDPOINT)

    def stop(self) -> None:
        """From any thread, or a signal handler. `run` returns once it has answered what it took."""
        self._stop_by = self._stop_by or time.monotonic() + DRAIN_S
        self._ring()

    def run(self) -> None:
        for _ in range(self._workers):
            threading.Thread(target=self._work, daemon=True).start()
        poller = zmq.Poller()
        for source in (self._front, self._zap, self._bell.fileno()):
            poller.register(source, zmq.POLLIN)
        try:
            while not self._stop_by or (self._in_flight and time.monotonic() < self._stop_by):
                ready = dict(poller.poll(1000))
                if self._bell.fileno() in ready:
                    self._bell.recv(4096)
                    self._send_replies()
                if self._zap in ready:
                    self._authenticate()
                if self._front in ready:
                    self._receive()
        finally:
            for _ in range(self._workers):
                self._jobs.put(None)
            self._close()

    def _authenticate(self) -> None:
        version, sequence, _, _, _, mechanism, *credentials = self._zap.recv_multipart()
        key = credentials[0].hex() if mechanism == b"CURVE" else ""
        status = b"200" if self._gate(key) else b"400"
        self._zap.send_multipart([version, sequence, status, b"", key.encode(), b""])

    def _receive(self) -> None:
        peer, first, *rest = self._front.recv_multipart(copy=False)
        caller = self._gate(str(first.get("User-Id")))
        if caller is None:
            refusal = encode_refusal("forbidden", "this key has been revoked")
        elif len(first) or len(rest) != 1:
            refusal = encode_refusal("invalid", "a request is an empty frame and one more")
        elif self._stop_by:
            refusal = encode_refusal("busy", "the daemon is stopping")
        elif (
            self._in_flight[caller.key] >= MAX_IN_FLIGHT_PER_KEY
            or self._in_flight.total() >= MAX_IN_FLIGHT
            or self._bytes_in_flight + len(rest[0]) > MAX_BYTES_IN_FLIGHT
        ):
            refusal = encode_refusal("busy", "too many requests are in flight; try again")
        else:
            self._in_flight[caller.key] += 1
            self._bytes_in_flight += len(rest[0])
            self._jobs.put(_Job(peer.bytes, rest[0].bytes, caller, time.monotonic()))
            return
        self._front.send_multipart([peer, b"", refusal])

    def _work(self) -> None:
        while job := self._jobs.get():
            self._replies.put((job, self._answer(job.request, job.caller, job.arrived)))
            self._ring()

    def _send_replies(self) -> None:
        with suppress(Empty):
            while True:
                job, reply = self._replies.get_nowait()
                self._in_flight -= Counter([job.caller.key])
                self._bytes_in_flight -= len(job.request)
                if len(reply) < LARGE_REPLY_BYTES:
                    self._front.send_multipart([job.peer, b"", reply])
                else:
                    self._send_large(job, reply)

    def _send_large(self, job: _Job, reply: bytes) -> None:
        """ZeroMQ's own limit counts messages, and a client that reads none could pile up clips."""
        self._unsent = [each for each in self._unsent if not each.tracker.done]
        backlog = sum(each.size for each in self._unsent if each.key == job.caller.key)
        if backlog >= MAX_UNSENT_BYTES_PER_KEY:
            reply = encode_refusal("busy", "too many replies to this key are unread; try again")
        tracker = self._front.send_multipart([job.peer, b"", reply], copy=False, track=True)
        assert tracker
        self._unsent.append(_Unsent(job.caller.key, len(reply), tracker))

    def _ring(self) -> None:
        with suppress(OSError):  # It is already ringing, or the server has stopped.
            self._bell_push.send(b".")

    def _close(self) -> None:
        self._context.destroy(linger=1000)
        self._bell.close()
        self._bell_push.close()


def _endpoint(bind: str) -> str:
    """ZeroMQ binds no host names, and would take port 75757, or 57x, for some other port."""
    try:
        url = urlsplit(bind)
        if url.scheme == "tcp" and (host := url.hostname) and url.port is not None:
            if host != "*":
                host = f"[{host}]" if ":" in host else socket.gethostbyname(host)
            return f"tcp://{host}:{url.port or '*'}"
    except (ValueError, OSError) as error:
        raise IgdsError(f"can't listen on {bind}: {error}") from None
    raise IgdsError(f"can't listen on {bind}: write tcp://HOST:PORT")
