"""What a recogniser does: it returns words, times and scores, and decides nothing."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Protocol

from igds.bench.grammar_file import Words
from igds.voice.spectrum import Floats

UNKNOWN = "[unk]"  # speech that is none of the grammar's words, as Vosk writes it


@dataclass(frozen=True)
class Recognition:
    scores: dict[Words, float]
    """Log odds of what may have been said, up to a constant. Any words, in any order."""
    start_s: float
    """When the first word of the best guess began."""
    end_s: float


Recogniser = Callable[[Floats], Recognition]


class Engine(Protocol):
    name: str
    trusted: bool  # if not, commands that change stored data are confirmed
    advice: str  # for a user whom it keeps refusing

    def knows(self, word: str) -> bool: ...

    def recogniser(self, priors: Mapping[Words, float]) -> Recogniser:
        """One for these sentences, of which there is at least one, all in words that it knows."""
