"""Rights, the audit log, and requests that make no sense."""

import json
import time

import msgpack
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from igds import protocol
from igds.attributes import ATTRIBUTES
from igds.packing import pack_cell
from igds.protocol import PROTOCOL, Envelope, RefusedError, decode_reply, encode
from igds_server.daemon.access import Caller
from tests.server.atlases import probe_of, tiny_cell

FUZZ = settings(max_examples=400, suppress_health_check=[HealthCheck.function_scoped_fixture])
NAME = next(iter(ATTRIBUTES))


def send(handler, raw, rights="enrol", waited_s=0):
    return decode_reply(
        handler(raw, Caller("ward 3", "ab", rights), time.monotonic() - waited_s), object
    )


def ask(handler, request, **options):
    return send(handler, encode(Envelope(PROTOCOL, 60, request)), **options)


def every_request():
    rng = np.random.default_rng(1)
    probe, crop = probe_of("CLL", rng), pack_cell(tiny_cell(rng))
    return [
        protocol.Health(),
        protocol.Info(),
        protocol.Search(probe, [NAME], 8, "CLL", 2),
        protocol.Search(probe),
        protocol.Case([probe]),
        protocol.Pictures([1, 3]),
        protocol.Record(2),
        protocol.Enrol(probe, crop, "CLL", "Jane Doe", "flow", {"born": "1950"}),
        protocol.Relabel("MCL", None, "Jane Doe", "flow"),
        protocol.Remove(None, "Jane Doe"),
    ]


@pytest.mark.parametrize(("rights", "allowed"), [("search", 6), ("records", 7), ("enrol", 10)])
def test_each_right_includes_those_before_it(handler, rights, allowed):
    for request in every_request()[:allowed]:
        ask(handler, request, rights=rights)
    for request in every_request()[allowed:]:
        with pytest.raises(RefusedError, match="may not"):
            ask(handler, request, rights=rights)


def test_the_audit_log_says_who_did_what_and_names_no_patient(handler):
    for request in every_request():
        ask(handler, request)
    text = handler.audit.path.read_text()
    entries = [json.loads(line) for line in text.splitlines()]
    assert [entry["did"] for entry in entries] == ["read record", "enrol", "relabel", "remove"]
    assert {(entry["who"], entry["key"]) for entry in entries} == {("ward 3", "ab")}
    assert entries[0]["cases"] == [2]
    assert "Jane" not in text
    assert not handler.audit.path.stat().st_mode & 0o077


def test_nothing_is_read_or_changed_that_cannot_be_audited(handler, tmp_path):
    handler.audit.path = tmp_path
    for request in (protocol.Record(2), protocol.Remove(case=2)):
        with pytest.raises(RefusedError, match="audit"):
            ask(handler, request)
    assert ask(handler, protocol.Health())["cells"] == 144


def test_a_label_in_another_encoding_is_the_same_class(handler):
    for case, label in (("CLL-0", "r\u00e9actif"), ("CLL-1", "re\u0301actif\u200b")):
        ask(handler, protocol.Relabel(label, None, case, "flow"))
    assert ask(handler, protocol.Info())["classes"]["réactif"] == 16


def test_work_past_its_deadline_is_dropped(handler):
    with pytest.raises(RefusedError, match="deadline"):
        ask(handler, protocol.Remove(case=2), waited_s=61)
    assert ask(handler, protocol.Health())["cells"] == 144


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"version": 0}, "same release"),
        ({"measurements": {"../../etc/passwd": b""}}, "no attribute"),
        ({"measurements": {NAME: b"abc"}}, "rows of"),
        ({"measurements": {NAME: bytes(36 * ATTRIBUTES[NAME].size)}}, "rows of"),
        (
            {"measurements": {NAME: np.full(ATTRIBUTES[NAME].size, np.nan, "<f4").tobytes()}},
            "finite",
        ),
        ({"measurements": {NAME: np.full(ATTRIBUTES[NAME].size, 1e30, "<f4").tobytes()}}, "finite"),
    ],
)
def test_a_bad_probe_is_refused_with_its_cause(handler, rng, change, cause):
    with pytest.raises(RefusedError, match=cause):
        ask(handler, protocol.Search(replace(probe_of("CLL", rng), **change)))


@pytest.mark.parametrize(
    ("raw", "cause"),
    [
        (encode(Envelope(2, 1, protocol.Info())), "speaks protocol 1"),
        (encode(Envelope(1, 1, protocol.Search(1, count=201))), "<= 200"),
        (encode(Envelope(1, float("nan"), protocol.Info())), "deadline_s"),
        (b"\x81\xa7request\x81\xa1x" + b"\x91" * 100_000 + b"\x00", "not a request"),
        (b"\x81\xa7request\x82\xa4type\xa4case\xa6probes\xdd\xff\xff\xff\xff", "not a request"),
        (bytes(protocol.MAX_REQUEST_BYTES + 1), "16 MiB"),
    ],
    ids=["protocol", "matches", "deadline", "nesting", "length", "size"],
)
def test_past_each_limit_there_is_a_clear_refusal(handler, raw, cause):
    with pytest.raises(RefusedError, match=cause):
        send(handler, raw)


def assert_unhurt(handler, raw):
    try:
        send(handler, raw)
    except RefusedError as refusal:
        assert refusal.code != "failed", refusal
        assert not set(str(refusal)) & set("\n\x1b")


MESSAGES = [encode(Envelope(PROTOCOL, 60, request)) for request in every_request()]
JUNK = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-(2**63), 2**64 - 1)
    | st.integers(-2, 200)
    | st.floats()
    | st.text(max_size=8)
    | st.binary(max_size=16),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=4), inner),
    max_leaves=4,
)


def slots(node):
    for key, child in node.items() if isinstance(node, dict) else enumerate(node):
        yield node, key
        if isinstance(child, dict | list):
            yield from slots(child)


@FUZZ
@given(message=st.sampled_from(MESSAGES), slot=st.integers(0, 999), junk=JUNK)
def test_junk_in_any_field_never_hurts_the_daemon(handler, message, slot, junk):
    tree = msgpack.unpackb(message)
    places = list(slots(tree))
    node, key = places[slot % len(places)]
    node[key] = junk
    assert_unhurt(handler, msgpack.packb(tree))
    assert ask(handler, every_request()[3])["matches"]


@FUZZ
@given(message=st.sampled_from(MESSAGES), seed=st.integers(0, 10**6), junk=st.binary(max_size=6))
def test_damaged_bytes_never_hurt_the_daemon(handler, message, seed, junk):
    at = np.random.default_rng(seed).integers(len(message))
    assert_unhurt(handler, message[:at] + junk + message[at + (len(junk) or len(message)) :])
