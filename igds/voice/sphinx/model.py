"""PocketSphinx's English acoustic model and dictionary, read from the files in its wheel.

A phone is three states in a row. Each state has a senone, chosen by the neighbouring phones: a
mixture of its phone's 128 Gaussians in each of three streams (cepstra and two orders of change).
"""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from heapq import nlargest
from operator import itemgetter
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pocketsphinx import NGramModel, get_model_path

from igds.voice.spectrum import Floats

Ints = NDArray[np.intp]
Pronounce = Callable[[str], list[list[int]]]  # a word's ways of being said, if any, as phones

STATES = 3
_STREAMS, _GAUSSIANS, CEPSTRA = 3, 128, 13
# One short utterance leaves the microphone's colour uncertain, which only the first stream feels.
_STREAM_WEIGHTS = np.array([0.75, 1.15, 1.1], np.float32)
_TYPICAL = 600
_NATS_A_STEP = 1024 * np.log(1.0001)  # of a mixture weight's byte
_PHONE = np.dtype([("senones", "<i4"), ("base", "<i4"), ("context", "u1", 4)])


@dataclass(frozen=True)
class Gaussians:
    means: Floats  # (streams, phones, 128, 13)
    variances: Floats


@dataclass(frozen=True)
class Model:
    phones: list[str]
    gaussians: Gaussians
    typical: Gaussians  # of the cepstra, drawn by their weights: a small model of all speech
    trained: NDArray[np.bool_]  # training left a few Gaussians with no data, and no variance
    mixtures: list[Floats]  # for each phone: (streams, its senones, 128)
    first_senones: Ints  # senones are in order of phone and state; this is where each run begins
    triphones: Ints  # [place in the word, phone, left, right] is a row of `senones`
    senones: Ints  # (rows, STATES)
    log_stay: Floats  # (phones, STATES)
    log_leave: Floats

    def senone_scores(self, streams: Floats, gaussians: Gaussians) -> Floats:
        """Log likelihoods (frames, senones), up to a constant in each frame."""
        densities = log_densities(
            streams,
            gaussians.means.reshape(_STREAMS, -1, CEPSTRA),
            gaussians.variances.reshape(_STREAMS, -1, CEPSTRA),
        )
        densities[~self.trained.reshape(_STREAMS, -1)] = -np.inf
        densities -= densities.max(axis=1, keepdims=True)
        # The floor keeps one odd frame from deciding.
        np.exp(np.maximum(densities, -20, out=densities), out=densities)
        by_phone = densities.reshape(_STREAMS, len(self.phones), _GAUSSIANS, -1)
        mixed = [
            np.tensordot(_STREAM_WEIGHTS, np.log(each @ by_phone[:, i]), 1)
            for i, each in enumerate(self.mixtures)
        ]
        return np.ascontiguousarray(np.concatenate(mixed).T)


def log_densities(frames: Floats, means: Floats, variances: Floats) -> Floats:
    """(…, Gaussians, frames), as one product of matrices."""
    constant = (means**2 / variances + np.log(variances)).sum(axis=-1, keepdims=True)
    terms = np.concatenate([means / variances, -0.5 / variances, -0.5 * constant], axis=-1)
    powers = np.concatenate([frames, frames**2, np.ones_like(frames[..., :1])], axis=-1)
    return terms @ powers.swapaxes(-1, -2)


@cache
def load_model() -> Model:
    phones, table, senones = _read_definition()
    count = senones.max() + 1
    group = np.empty(count, np.intp)
    group[senones[table["senones"]]] = STATES * table["base"][:, None] + np.arange(STATES)
    order = np.argsort(group, kind="stable")
    firsts = np.searchsorted(group[order], np.arange(STATES * len(phones)))

    steps = np.frombuffer(_read("sendump")[-_STREAMS * _GAUSSIANS * count :], np.uint8)
    steps = steps.reshape(_STREAMS, _GAUSSIANS, count).swapaxes(1, 2)[:, order]
    weights = np.exp(steps * np.float32(-_NATS_A_STEP))

    shape = (len(phones), _STREAMS, _GAUSSIANS, CEPSTRA)
    means, variances = (_read_floats(name, shape).swapaxes(0, 1) for name in ("means", "variances"))
    moves = _read_floats("transition_matrices", (len(phones), STATES, STATES + 1))
    stay = moves.diagonal(axis1=1, axis2=2) / moves.sum(axis=2)
    trained = variances.min(axis=-1) > 0.5
    mixtures = [each.copy() for each in np.split(weights, firsts[STATES::STATES], axis=1)]
    use = np.cumsum([each[0].sum(axis=0) for each in mixtures] * trained[0])
    drawn = np.searchsorted(use, (np.arange(_TYPICAL) + 0.5) * use[-1] / _TYPICAL)
    return Model(
        phones=phones,
        gaussians=Gaussians(means.copy(), np.maximum(variances, 0.5, order="C")),
        typical=Gaussians(*(each[0].reshape(-1, CEPSTRA)[drawn] for each in (means, variances))),
        trained=trained,
        mixtures=mixtures,
        first_senones=firsts,
        triphones=_triphones(table, len(phones)),
        senones=np.argsort(order)[senones],
        log_stay=np.log(stay),
        log_leave=np.log1p(-stay),
    )


@cache
def load_dictionary() -> dict[str, list[str]]:
    """Each word's pronunciations, as phones with spaces between."""
    text = Path(get_model_path("en-us/cmudict-en-us.dict")).read_text(encoding="utf-8")
    dictionary = defaultdict(list)
    for word, phones in re.findall(r"^([^ (]+)\S* (.+)", text, re.MULTILINE):
        dictionary[word].append(phones)
    return dict(dictionary)


def pronouncer(more_sounds: Mapping[str, Sequence[Sequence[str]]]) -> Pronounce:
    phones = load_model().phones

    def pronounce(word: str) -> list[list[int]]:
        ways = [*map(str.split, load_dictionary().get(word, [])), *more_sounds.get(word, [])]
        return [[phones.index(phone.upper()) for phone in way] for way in ways]

    return pronounce


def commonest_words(count: int) -> list[tuple[str, float]]:
    """With their log probabilities, from PocketSphinx's general language model."""
    english = NGramModel.readfile(get_model_path("en-us/en-us.lm.bin"))
    steps = [(word, english.prob([word])) for word in load_dictionary()]
    return [(word, step * np.log(1.0001)) for word, step in nlargest(count, steps, itemgetter(1))]


def _read(name: str) -> bytes:
    return Path(get_model_path("en-us/en-us"), name).read_bytes()


def _read_floats(name: str, shape: tuple[int, ...]) -> Floats:
    """The numbers end just before a checksum of four bytes."""
    return np.frombuffer(_read(name)[-4 * (np.prod(shape) + 1) : -4], "<f4").reshape(shape)


def _read_definition() -> tuple[list[str], NDArray[np.void], Ints]:
    """The binary `mdef`, whose layout is described in its own header."""
    raw = _read("mdef")
    at = 12 + int.from_bytes(raw[8:12], "little")
    bases, phones, _, _, _, _, rows, _, tree_nodes, _ = np.frombuffer(raw, "<i4", 10, at).tolist()
    names = raw[at + 40 :].split(b"\0", bases)[:bases]
    at += 40 + (sum(map(len, names)) + bases + 3) // 4 * 4 + 8 * tree_nodes
    table = np.frombuffer(raw, _PHONE, phones, at)
    senones = np.frombuffer(raw, "<u2", rows * STATES, at + table.nbytes + 4)
    return [name.decode() for name in names], table, senones.reshape(-1, STATES).astype(np.intp)


def _triphones(table: NDArray[np.void], bases: int) -> Ints:
    """One that the model lacks falls back to another place in the word, then to the bare phone."""
    rows = np.full((4, bases, bases, bases), -1)
    rows[tuple(table["context"][bases:].T)] = table["senones"][bases:]
    rows = np.where(rows < 0, rows.max(axis=0), rows)
    return np.where(rows < 0, table["senones"][:bases, None, None], rows)
