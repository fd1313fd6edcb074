"""What Moonshine's transcript and its readings say of each guess."""

import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np

from igds.bench.grammar import spell_initials, words_of
from igds.bench.grammar_file import Words
from igds.voice.moonshine.transformer import Reading, Transformer
from igds.voice.spectrum import Floats
from igds.voice.sphinx.alignment import Alignment
from igds.voice.sphinx.opinion import Clues, Opinion

_LETTERS = re.compile(r"\b\w( \w\b)+")


class Moonshine:
    name = "PocketSphinx and Moonshine"
    advice = 'Refused often? Try a headset, or a longer phrase: "what can I say" lists them.'

    def __init__(self, folder: Path, numbers: Mapping[int, Sequence[Words]]) -> None:
        self._transformer = Transformer(folder)
        self._spelt = {str(number): ways[0] for number, ways in numbers.items()}
        self._digits = {" ".join(way): str(n) for n, ways in numbers.items() for way in ways}
        longest_first = sorted(map(re.escape, self._digits), key=len, reverse=True)
        self._number = re.compile(rf"\b({'|'.join(longest_first)})\b")

    def hear(self, samples: Floats, frames: Callable[[], Floats]) -> Opinion:
        sound = self._transformer.encode(samples)
        transcript = self._transformer.transcribe(sound)
        written = _once(words_of(spell_initials(transcript.text)))
        words = tuple(each for word in written for each in self._spelt.get(word, (word,)))
        sureness = float(np.exp(np.mean(transcript.log_chances)))

        def clues(guess: Alignment, readings: list[Reading]) -> Clues:
            best = max(readings, key=lambda each: each.tokens.sum())
            likelihood = float(np.logaddexp.reduce([each.tokens.sum() for each in readings]))
            return {
                "likelihood a phone": likelihood / len(guess.phone_frames),
                "likelihood when sure": likelihood * sureness,
                "least likely token": float(best.tokens.min()),
                "word ends": best.word_ends,
                "speech ends": best.speech_ends,
                "sure of other words": sureness * (guess.words != words),
                "likelihood of its own words": max(sum(transcript.log_chances), -10),
            }

        def weigh(guesses: Sequence[Alignment]) -> list[Clues]:
            forms = [self._forms(guess.words) for guess in guesses]
            texts = [text for each in forms for text in each]
            readings = dict(zip(texts, self._transformer.read(sound, texts), strict=True))
            return [
                clues(guess, [readings[text] for text in each])
                for guess, each in zip(guesses, forms, strict=True)
            ]

        return Opinion(words, weigh)

    def _forms(self, words: Words) -> list[str]:
        """The ways in which it might write them."""
        text = re.sub(r"\bi\b", "I", " ".join(words))
        forms = (
            text,
            self._number.sub(lambda number: self._digits.get(number[0], ""), text),
            _LETTERS.sub(lambda letters: letters[0].replace(" ", "").upper(), text),
        )
        return [form[0].upper() + form[1:] for form in dict.fromkeys(forms)]


def _once(words: Words) -> Words:
    """Without the repetitions that it falls into after a short phrase."""
    periods = (n for n in range(1, len(words)) if words[n:] == words[:-n])
    return words[: next(periods, None)]
