"""A second opinion: a hearing with no grammar, which tells a command from other speech."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

from igds.bench.grammar_file import Words
from igds.voice.spectrum import Floats
from igds.voice.sphinx.alignment import Alignment

Clues = dict[str, float]  # by name; `training/hearing.py` finds what each is worth


class Opinion(NamedTuple):
    words: Words  # any at all
    weigh: Callable[[Sequence[Alignment]], list[Clues]]  # for each of the grammar's guesses


class SecondOpinion(Protocol):
    # Of the engine that it makes.
    name: str
    advice: str

    def hear(self, samples: Floats, frames: Callable[[], Floats]) -> Opinion:
        """`frames` waits for the senones' scores, which are being worked out meanwhile."""
