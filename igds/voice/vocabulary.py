"""What one engine can hear in one context."""

from collections import Counter

from igds.bench.commands import Context
from igds.bench.grammar import Meaning, Sentences, words_of
from igds.errors import IgdsError
from igds.voice.engine import Engine

ANSWERS = (Context.CONFIRM, Context.NUMBER)  # need no name before them


class Vocabulary:
    def __init__(self, engine: Engine, sentences: Sentences, name: str = "") -> None:
        """With a `name`, every sentence begins with it."""
        self.engine = engine
        address = words_of(name)
        vocabulary = {word for words in sentences for word in words}
        if not all(map(engine.knows, address)):
            raise IgdsError(f'{engine.name} can\'t hear the name "{name}": choose a commoner word')
        self.unknown_words = {word for word in vocabulary if not engine.knows(word)}
        self.sentences = {
            (*address, *words): meaning
            for words, meaning in sentences.items()
            if self.unknown_words.isdisjoint(words)
        }
        if not self.sentences:
            raise IgdsError(f"{engine.name} knows none of the phrases: is it for their language?")
        self.unfinished = {words[:n] for words in self.sentences for n in range(1, len(words))}
        ways = Counter(each.command for each in self.sentences.values())
        self.priors = {
            words: _prior(each) / ways[each.command] ** 0.5
            for words, each in self.sentences.items()
        }
        self.recognise = engine.recogniser(self.priors)


def describe_unknown(engine: str, words: set[str]) -> str:
    return f"{engine} lacks these words, so phrases with them are off: {', '.join(sorted(words))}"


def _prior(meaning: Meaning) -> float:
    """Small numbers are asked for most, but only their sound may tell sixteen from sixty."""
    if not isinstance(number := meaning.value, int):
        return 0.2 if meaning.name == "back" else 1
    if number >= 100:
        return 0.002
    return 0.2 if number < 10 else 0.04 if number <= 20 or number % 10 == 0 else 0.008
