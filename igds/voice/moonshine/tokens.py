"""The pieces of words that Moonshine writes in, which are Llama's."""

import json
from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path

START, END = 1, 2
_LAST_BYTE = 258  # the tokens up to here spell what is no English letter
_SPACE = "▁"


class Tokens:
    """The `tokenizers` library would bring a hub client with it, for the sake of `encode`."""

    def __init__(self, path: Path) -> None:
        self.ids: dict[str, int] = json.loads(path.read_bytes())["model"]["vocab"]
        self._pieces = {token: piece for piece, token in self.ids.items() if token > _LAST_BYTE}
        self._cases: defaultdict[str, list[int]] = defaultdict(list)
        for piece, token in self.ids.items():
            self._cases[piece.casefold()].append(token)

    def encode(self, text: str) -> list[int]:
        """Neighbours merge in the order of the vocabulary, which is that of the merges."""
        pieces = [each for each in f" {text}".replace(" ", _SPACE) if each in self.ids]
        while merges := [
            (self.ids[left + right], at)
            for at, (left, right) in enumerate(pairwise(pieces))
            if left + right in self.ids
        ]:
            _, at = min(merges)
            pieces[at : at + 2] = [pieces[at] + pieces[at + 1]]
        return [self.ids[piece] for piece in pieces]

    def decode(self, tokens: Iterable[int]) -> str:
        return "".join(self._pieces.get(token, "") for token in tokens).replace(_SPACE, " ").strip()

    def in_any_case(self, token: int) -> list[int]:
        return self._cases[self._pieces[token].casefold()]
