"""Vosk, with one of its small models.

Its "grammar" is only the pairs of words in the phrases, so it returns spliced and partial ones,
which the parse then refuses.
"""

import json
from collections.abc import Iterable, Mapping
from contextlib import chdir
from itertools import pairwise
from pathlib import Path

import vosk

from igds.bench.grammar_file import Words
from igds.errors import IgdsError
from igds.voice.engine import UNKNOWN, Recogniser, Recognition
from igds.voice.spectrum import RATE_HZ, Floats, levelled
from igds.voice.vosk_model import check_model, is_trusted

_ALTERNATIVES = 5
_UNKNOWNS = ("[unk]", "<unk>", "<UNK>")  # each model has its own name for other speech


class VoskEngine:
    name = "Vosk"
    advice = "Refused often? `igds doctor --voice` shows which recogniser hears you best."

    def __init__(self, folder: Path) -> None:
        check_model(folder)
        self.trusted = is_trusted(folder)
        vosk.SetLogLevel(-2)
        try:
            with chdir(folder):  # on Windows, Kaldi can't open a path that isn't ASCII
                self._model = vosk.Model(".")
        except Exception:  # the only type that Vosk raises
            raise IgdsError(f"Vosk can't load {folder}: run `igds vosk` to replace it") from None

    def knows(self, word: str) -> bool:
        """Vosk would drop just the word that it lacks, and obey the rest of the phrase."""
        return bool(self._model.vosk_model_find_word(word) >= 0)

    def recogniser(self, priors: Mapping[Words, float]) -> Recogniser:
        # Each context has its own, because SetGrammar in mid-utterance aborts the process.
        # Vosk's JSON parser doesn't read \u escapes.
        phrases = json.dumps(
            [*_covering(priors), *filter(self.knows, _UNKNOWNS)], ensure_ascii=False
        )
        decoder = vosk.KaldiRecognizer(self._model, RATE_HZ, phrases)
        decoder.SetWords(True)
        decoder.SetMaxAlternatives(_ALTERNATIVES)
        fed_s = 0.0  # Vosk's times run on from one utterance to the next

        def recognise(samples: Floats) -> Recognition:
            nonlocal fed_s
            began_s, fed_s = fed_s, fed_s + len(samples) / RATE_HZ
            # Given all at once, so that Vosk's own slow endpointer has no say.
            decoder.AcceptWaveform((levelled(samples) * 32767).astype("<i2").tobytes())
            guesses = json.loads(decoder.FinalResult()).get("alternatives", [])
            if not guesses or not (words := guesses[0].get("result")):
                return Recognition({(): 0.0}, 0, 0)
            scores = {_words(each["text"]): each["confidence"] for each in reversed(guesses)}
            return Recognition(scores, words[0]["start"] - began_s, words[-1]["end"] - began_s)

        return recognise


def _words(text: str) -> Words:
    return tuple(UNKNOWN if word in _UNKNOWNS else word for word in text.split())


def _covering(sentences: Iterable[Words]) -> list[str]:
    """Enough sentences to hold every pair of words. Vosk counts pairs to get their probabilities,
    so with all of them, the few commands that take a number would swamp the rest."""
    seen: set[tuple[str, str]] = set()
    chosen = []
    for words in sentences:
        if new := set(pairwise(("", *words, ""))) - seen:
            seen |= new
            chosen.append(" ".join(words))
    return chosen
