"""The ways to reach a daemon: as a child, directly, or through ssh."""

import atexit
import json
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from typing import NamedTuple, Protocol
from urllib.parse import urlsplit

from igds.errors import IgdsError
from igds.output import warn

DEFAULT_PORT = 5757

SSH_PATIENCE_S = 120
"""Time to type a password."""


class Endpoint(NamedTuple):
    address: str
    server_key: str
    public_key: str
    secret_key: str


class Route(Protocol):
    name: str

    def open(self) -> Endpoint:
        """Called before each new connection, to mend the route if it has broken."""

    def close(self) -> None: ...


class Address(NamedTuple):
    scheme: str
    host: str
    port: int
    """The daemon's."""
    user: str | None = None
    ssh_port: int | None = None

    @classmethod
    def parse(cls, text: str) -> "Address":
        with suppress(ValueError):
            url = urlsplit(text if "://" in text else f"tcp://{text}")
            path = url.path.strip("/")
            if url.hostname and url.port != 0 and text.isprintable() and " " not in text:
                if url.scheme == "tcp" and not path and not url.username:
                    return cls("tcp", url.hostname, url.port or DEFAULT_PORT)
                port = int(path or DEFAULT_PORT)
                if url.scheme == "ssh" and 0 < port < 1 << 16 and not url.password:
                    # ssh matches the names in its configuration case by case.
                    typed = url.netloc.rpartition("@")[2].lstrip("[")[: len(url.hostname)]
                    return cls("ssh", typed, port, url.username, url.port)
        raise IgdsError(
            f"{text!r} is not an address: write tcp://HOST:PORT, "
            "or ssh://USER@HOST[:SSH_PORT][/DAEMON_PORT]"
        )

    def __str__(self) -> str:
        """The one spelling under which a server's key is kept."""
        host = f"[{self.host}]" if ":" in self.host else self.host
        if self.scheme == "tcp":
            return f"tcp://{host}:{self.port}"
        user = f"{self.user}@" if self.user else ""
        ssh_port = f":{self.ssh_port}" if self.ssh_port else ""
        return f"ssh://{user}{host}{ssh_port}/{self.port}"


def routes_to(text: str) -> list[Route]:
    """Addresses have commas between them. A host that ssh can't reach is passed over."""
    routes: list[Route] = []
    failures = []
    for address in [Address.parse(each.strip()) for each in text.split(",")]:
        try:
            routes.append(Tunnel(address) if address.scheme == "ssh" else Direct(str(address)))
        except IgdsError as error:
            failures.append(error)
    if not routes:
        raise failures[0]
    for failure in failures:
        warn(str(failure))
    return routes


class Direct:
    def __init__(self, name: str) -> None:
        self.name = name

    def open(self) -> Endpoint:
        return _with_own_keys(self.name, self.name)

    def close(self) -> None:
        pass


class Child:
    """The real daemon, on loopback with throwaway keys. It ends when its stdin closes."""

    name = "the local daemon"

    def __init__(self, atlas: str, create: bool) -> None:
        # Not as an argument, where other users would see a database's password.
        self._order = json.dumps({"atlas": atlas, "create": create}).encode() + b"\n"
        self._lock = threading.Lock()
        self._start()

    def _start(self) -> None:
        self._endpoint: Endpoint | None = None
        self._greeted = False
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "igds_server.child"],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        assert self.process.stdin
        with suppress(BrokenPipeError):  # `open` reports it.
            self.process.stdin.write(self._order)

    def open(self) -> Endpoint:
        with self._lock:
            if self._greeted and (not self._endpoint or self.process.poll() is not None):
                self.close()
                self._start()
            if not self._endpoint:
                assert self.process.stdout
                with self.process.stdout as stdout:
                    while (line := stdout.readline() or b"{}")[:1] != b"{":
                        warn(line.decode(errors="replace").rstrip())
                greeting = json.loads(line)
                self._greeted = True
                if "address" not in greeting:
                    died = "the local daemon died as it started; `igds-server serve` may show why"
                    raise IgdsError(greeting.get("error", died))
                self._endpoint = Endpoint(**greeting)
            return self._endpoint

    def close(self) -> None:
        assert self.process.stdin and self.process.stdout
        self.process.stdin.close()
        _await_end(self.process)
        self.process.stdout.close()


class Tunnel:
    """A port forwarded by the user's own ssh, with its configuration, to the daemon's loopback."""

    def __init__(self, address: Address) -> None:
        self.name = str(address)
        self._address = address
        self._lock = threading.Lock()
        self._start()

    def _start(self, *options: str) -> None:
        with socket.create_server(("127.0.0.1", 0)) as free:
            self._port = free.getsockname()[1]
        host, port, user, ssh_port = self._address[1:]
        command = ["ssh", "-N", "-L", f"127.0.0.1:{self._port}:127.0.0.1:{port}", *options]
        command += ["-o", "ExitOnForwardFailure=yes", "-o", "ServerAliveInterval=15"]
        # A master that we started would outlive us, and keep the port open.
        command += ["-o", "ControlMaster=no", "-o", "LogLevel=ERROR"]
        command += ["-l", user] if user else []
        command += ["-p", str(ssh_port)] if ssh_port else []
        try:
            # ssh asks for a password on the terminal itself, not on these.
            self.process = subprocess.Popen(
                [*command, "--", host],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
            )
        except FileNotFoundError:
            raise IgdsError(f"{self.name} needs ssh, which is not installed") from None
        atexit.register(self.close)
        give_up = time.monotonic() + SSH_PATIENCE_S
        while not self._listening():
            if self.process.poll() is not None or time.monotonic() > give_up:
                self.process.kill()
                complaint = self.process.communicate()[1].decode(errors="replace").splitlines()
                raise IgdsError(f"can't reach {self.name}: {(complaint or ['timed out'])[-1]}")
            time.sleep(0.02)

    def _listening(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self._port)) == 0

    def open(self) -> Endpoint:
        with self._lock:
            if self.process.poll() is not None and not self._listening():
                self.close()
                # The screen is drawn by now, so nothing may be asked.
                self._start("-o", "BatchMode=yes", "-o", "ConnectTimeout=5")
            return _with_own_keys(f"tcp://127.0.0.1:{self._port}", self.name)

    def close(self) -> None:
        atexit.unregister(self.close)
        self.process.terminate()
        _await_end(self.process)
        assert self.process.stderr
        self.process.stderr.close()


def _with_own_keys(address: str, name: str) -> Endpoint:
    from igds.keys import own_key, server_key

    key = server_key(name)
    own = own_key("client")
    return Endpoint(address, key, own.public, own.secret)


def _await_end(process: "subprocess.Popen[bytes]") -> None:
    try:
        process.wait(5)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()
