"""Runs the model: what it would write for a sound, and how likely it finds given texts."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from igds.errors import IgdsError
from igds.networks import open_network
from igds.voice.moonshine.files import DECODER, ENCODER, TOKENS
from igds.voice.moonshine.tokens import END, START, Tokens
from igds.voice.spectrum import Floats, levelled

# Or else the table of tokens is turned from bytes into floats afresh at every step.
_UNPACK_ONCE = "session.disable_quant_qdq"
_TOKENS_A_FRAME = 0.2  # about 8 a second, which no one outtalks; only its rambling goes on longer
_FLOOR = 1e-7


class Transcript(NamedTuple):
    text: str
    log_chances: list[float]  # of each token


class Reading(NamedTuple):
    """Log probabilities of one text, however it might be capitalised and punctuated."""

    tokens: Floats
    word_ends: float  # that its last word is not the start of a longer one
    speech_ends: float  # that no other word follows


class Transformer:
    def __init__(self, folder: Path) -> None:
        try:
            self._encoder = open_network(folder / ENCODER, _UNPACK_ONCE)
            self._decoder = open_network(folder / DECODER, _UNPACK_ONCE)
            self._tokens = Tokens(folder / TOKENS)
        except Exception:  # onnxruntime's errors share no narrower type
            raise IgdsError(f"{folder} is damaged: run `igds moonshine` to mend it") from None
        self._caches = [each for each in self._decoder.get_inputs() if "past" in each.name]
        self._marks = [self._tokens.ids[mark] for mark in (",", "-", "▁-", ";", ":")]
        self._stops = [self._tokens.ids[stop] for stop in (".", "?", "!", "...")]

    def encode(self, samples: Floats) -> Floats:
        sound: Floats = self._encoder.run(None, {"input_values": levelled(samples)[None]})[0]
        return sound

    def transcribe(self, sound: Floats) -> Transcript:
        tokens, log_chances, caches = [START], [], self._no_caches(1)
        while tokens[-1] != END and len(tokens) <= 1 + _TOKENS_A_FRAME * sound.shape[1]:
            begun = len(tokens) > 1
            chances, kept = self._decode([tokens[-1:]], sound, caches, begun)
            # What it makes of the sound itself is worked out in the first step only.
            caches |= {name: each for name, each in kept.items() if "decoder" in name or not begun}
            following = chances[0, 0]
            if not begun:  # it often takes one short word for silence
                following[END] = 0
            tokens.append(int(following.argmax()))
            log_chances.append(float(np.log(following.max() / following.sum())))
        return Transcript(self._tokens.decode(tokens), log_chances)

    def read(self, sound: Floats, texts: Sequence[str]) -> list[Reading]:
        rows = [self._tokens.encode(text) for text in texts]
        width = 1 + max(map(len, rows))
        stopped = [[START, *row, *self._stops[:1] * (width - len(row))] for row in rows]
        chances, _ = self._decode(stopped, sound, self._no_caches(len(rows)), False)
        return list(map(self._reading, rows, chances))

    def _reading(self, tokens: list[int], chances: Floats) -> Reading:
        def chance(place: int, token: int) -> float:
            return float(chances[place, self._tokens.in_any_case(token)].sum())

        count = len(tokens)
        marks, stops = chances[:, self._marks].sum(axis=1), chances[:, self._stops].sum(axis=1)
        # A hesitation is written as a comma or a full stop, and says little against the words.
        wordless = marks[:count] + 0.9 * stops[:count]
        wordless[0] += chances[0, END]
        each = np.array([chance(*at) for at in enumerate(tokens)]) / np.maximum(1 - wordless, 1e-4)
        # Having finished, it often starts again.
        ends = [chances[at, END] + stops[at] + chance(at, tokens[0]) for at in (count, count + 1)]
        return Reading(
            np.log(np.clip(each, _FLOOR, 1), dtype=np.float32),
            float(np.log(ends[0] + marks[count] + _FLOOR)),
            float(np.log(ends[1] + _FLOOR)),
        )

    def _decode(
        self, rows: list[list[int]], sound: Floats, caches: dict[str, Floats], cached: bool
    ) -> tuple[Floats, dict[str, Floats]]:
        """The chance of every token after each of those given, and the caches after them."""
        inputs = {
            "input_ids": np.array(rows, np.int64),
            "encoder_hidden_states": np.repeat(sound, len(rows), axis=0),
            "use_cache_branch": np.array([cached]),
        }
        logits, *kept = self._decoder.run(None, inputs | caches)
        odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
        return odds / odds.sum(axis=-1, keepdims=True), dict(zip(caches, kept, strict=True))

    def _no_caches(self, rows: int) -> dict[str, Floats]:
        return {
            each.name: np.zeros((rows, each.shape[1], 0, each.shape[3]), np.float32)
            for each in self._caches
        }
