"""Keys and limits, over real sockets."""

import threading

import pytest
import zmq
from typer.testing import CliRunner

from igds import cli as bench_cli
from igds import protocol
from igds.client import connect
from igds.errors import IgdsError
from igds.keys import new_key_pair
from igds.protocol import PROTOCOL, Envelope, RefusedError, decode_reply, encode
from igds_server import cli as server_cli
from igds_server.daemon.access import allowed_keys
from igds_server.daemon.server import MAX_IN_FLIGHT_PER_KEY, Server
from tests.server.running import bare_socket, server_thread, wait_for

HEALTH = encode(Envelope(PROTOCOL, 60, protocol.Health()))


def keys(program, *arguments):
    return (
        CliRunner().invoke(program.app, ["keys", *arguments], catch_exceptions=False).stdout.strip()
    )


def reply(socket):
    return decode_reply(socket.recv_multipart()[1], object)


def test_a_stranger_is_refused_then_allowed_then_revoked(server, home, tmp_path, monkeypatch):
    def as_operator(*arguments):
        with monkeypatch.context() as patch:
            patch.setenv("IGDS_HOME", str(home))
            return keys(server_cli, *arguments)

    monkeypatch.setenv("IGDS_HOME", str(tmp_path / "bench"))
    with connect(server=server.address) as client:
        with pytest.raises(IgdsError, match="igds keys allow"):
            client.info()
        keys(bench_cli, "allow", server.address, as_operator("make"))
        ours = keys(bench_cli, "make")
        with pytest.raises(RefusedError, match=f"keys allow NAME {ours}"):
            client.info()

        as_operator("allow", "ward 3", ours)
        assert client.info().rights == "search"
        as_operator("allow", "ward 3", ours, "--rights", "records")
        assert client.record(2)["case"] == "CLL-0"
        assert f"{ours}  records  ward 3" in as_operator("list")

        as_operator("revoke", "ward 3")
        with pytest.raises(RefusedError, match="revoked"):
            client.info()
    for path in [*home.rglob("*"), *(tmp_path / "bench").rglob("*")]:
        assert not path.stat().st_mode & 0o077, path


def test_a_server_with_another_key_is_not_trusted(server):
    keys(bench_cli, "allow", server.address, new_key_pair().public)
    with connect(server=server.address) as client:
        client.deadline_s = 1
        with pytest.raises(IgdsError, match=r"key is not the one trusted|in time"):
            client.info()
        keys(bench_cli, "revoke", server.address)
        client.deadline_s = 60
        assert client.info().rights == "enrol"


@pytest.mark.parametrize("port", ["75757", "57570x", ""])
def test_a_mistyped_port_is_not_taken_for_another(port):
    with pytest.raises(IgdsError, match="can't listen"):
        Server(None, f"tcp://localhost:{port}", new_key_pair(), {}.get, 1)


def test_a_client_without_curve_gets_nothing():
    asked = []
    with (
        server_thread(lambda *request: asked.append(request)) as server,
        bare_socket(server.address, curve=False) as socket,
        socket.get_monitor_socket(zmq.EVENT_DISCONNECTED) as monitor,
    ):
        socket.connect(server.address.replace("127.0.0.1", "localhost"))  # Again, now watched.
        socket.send_multipart([b"", HEALTH])
        assert monitor.poll(60_000)
        socket.disable_monitor()
    assert not asked


def test_a_damaged_list_of_keys_lets_nobody_in(server):
    with bare_socket(server.address) as socket:
        socket.send_multipart([b"", HEALTH])
        assert reply(socket)
        allowed_keys().path.write_text("{")
        socket.send_multipart([b"", HEALTH])
        with pytest.raises(RefusedError):
            reply(socket)


@pytest.mark.parametrize(
    ("frames", "cause"),
    [
        ([HEALTH], "frame"),
        ([b"", HEALTH, *[b"x"] * 500], "frame"),
        ([b"", bytes(protocol.MAX_REQUEST_BYTES + 1)], "16 MiB"),
    ],
    ids=["few", "many", "large"],
)
def test_wrong_frames_are_refused_and_the_connection_lives_on(server, frames, cause):
    with bare_socket(server.address) as socket:
        socket.send_multipart(frames)
        with pytest.raises(RefusedError, match=cause):
            reply(socket)
        socket.send_multipart([b"", HEALTH])
        assert reply(socket)["cells"] == 144


@pytest.fixture
def held():
    """A server whose owner's requests wait until they are released."""
    release = threading.Event()

    def answer(request, caller, arrived):
        assert caller.name != "owner" or release.wait(120)
        return encode({"answer": "done"})

    with server_thread(answer, workers=MAX_IN_FLIGHT_PER_KEY + 1) as server:
        yield server, release
        release.set()


def test_a_flood_is_refused_at_once_while_another_key_is_answered(held):
    server, release = held
    other = new_key_pair()
    keys(server_cli, "allow", "other", other.public)
    with bare_socket(server.address) as flood, bare_socket(server.address, other) as patient:
        for _ in range(MAX_IN_FLIGHT_PER_KEY + 1):
            flood.send_multipart([b"", HEALTH])
        with pytest.raises(RefusedError, match="in flight"):
            reply(flood)
        patient.send_multipart([b"", HEALTH])
        assert reply(patient) == "done"
        release.set()
        assert [reply(flood) for _ in range(MAX_IN_FLIGHT_PER_KEY)] == [
            "done"
        ] * MAX_IN_FLIGHT_PER_KEY


def test_replies_that_are_not_read_stop_piling_up(monkeypatch):
    monkeypatch.setattr("igds_server.daemon.server.MAX_UNSENT_BYTES_PER_KEY", 1 << 20)
    clip, asked = encode({"answer": bytes(4 << 20)}), []
    with (
        server_thread(lambda *request: asked.append(request) or clip) as server,
        bare_socket(server.address, rcvhwm=1) as socket,
    ):
        for _ in range(30):
            socket.send_multipart([b"", HEALTH])
        wait_for(lambda: len(asked) == 30)
        refusals = {socket.recv_multipart()[1] for _ in asked} - {clip}
        with pytest.raises(RefusedError, match="unread"):
            decode_reply(refusals.pop(), object)
        with connect(server=server.address) as client:
            assert client._transport.ask(protocol.Health(), bytes, 60)


def test_stopping_answers_what_was_taken_and_takes_no_more(held):
    server, release = held
    with bare_socket(server.address) as socket:
        for frames in ([b"", HEALTH], [b"a marker that the first has been taken"]):
            socket.send_multipart(frames)
        socket.recv_multipart()
        server.stop()
        socket.send_multipart([b"", HEALTH])
        with pytest.raises(RefusedError, match="stopping"):
            reply(socket)
        release.set()
        assert reply(socket) == "done"


def test_a_stuck_daemon_costs_only_the_deadline(held):
    with connect(server=held[0].address) as client:
        client.deadline_s = 0.3
        with pytest.raises(IgdsError, match="did not answer in time"):
            client.health()
