"""Things to say to the recogniser: commands, answers, and what it might take for them."""

from collections import defaultdict
from random import Random

from igds.bench.commands import Context
from igds.bench.grammar import Grammar

_BEFORE = """don't, do not, never, did you, can you, I said, she said, we should, let's, I'll, and,
you could, so, then, why did you, to, not, I can't, they, please don't, is it a, no"""
_AFTER = """later, tomorrow, again, for me, first, then, is wrong, too, yet, or not, there, he said,
please don't, for, of the cell"""
_INSTEAD = """window, door, money, coffee, table, phone, paper, letter, message, village, lunch,
day, time, room, light, book, car, file, slide, it, that, me, the, was, five, data, date"""
_CHATTER = """why not, why is that, the image, what is it, what was this, next time, next door,
repeat after me, I went to sleep, zoom meeting, good morning, thank you, okay, hello, yeah, right,
I see, all right, let me see, see you later, what, oh well, one moment, excuse me, show me the
video, I guess, not now, oh, sorry, wait, bye, maybe, fine, I know, less, last, except for that,
and you, wait a minute, make up, come here, nice, go on, I don't know, yesterday, no way"""
# How much more often than the rest a command is said. Those with a slot are the hard ones.
_OFTEN = {"open_image": 11, "count_as": 11, "save_image": 6, "clinical_data": 4, "show_matches": 4}
_CONTEXTS = {Context.AWAKE: 82, Context.NUMBER: 9, Context.CONFIRM: 6, Context.ASLEEP: 3}


class Lines:
    def __init__(self, grammar: Grammar) -> None:
        self._random = Random(0)
        self._phrases = {context: defaultdict(list) for context in _CONTEXTS}
        for context, phrases in self._phrases.items():
            for words, meaning in grammar.sentences(context).items():
                n = meaning.value if isinstance(meaning.value, int) else 0
                often = 1 if n > 100 else 5 if n > 20 and n % 10 else 30
                phrases[meaning.name] += [words] * often

    def draw(self) -> tuple[Context, str]:
        """A slash in the line is a hesitation."""
        [context] = self._random.choices(list(_CONTEXTS), list(_CONTEXTS.values()))
        words = self._phrase(context)
        if self._random.random() < 0.45:
            words = self._near(words)
        if len(words) > 1 and self._random.random() < 0.15:
            words.insert(self._random.randrange(1, len(words)), "/")
        return context, " ".join(words)

    def _phrase(self, context: Context) -> list[str]:
        phrases = self._phrases[context]
        often = [_OFTEN.get(name, 1) + 8 * (name == "number") for name in phrases]
        [ways] = self._random.choices(list(phrases.values()), often)
        return list(self._random.choice(ways))

    def _near(self, words: list[str]) -> list[str]:
        """Now and then this is a command too, and it is labelled so."""
        at = self._random.randrange(len(words))
        ways = [
            [*self._one_of(_BEFORE), *words],
            [*words, *self._one_of(_AFTER)],
            [*words[:at], *self._one_of(_INSTEAD), *words[at + 1 :]],
            [*words[:at], *words[at + 1 :]] or self._one_of(_CHATTER),
            self._one_of(_CHATTER),
        ]
        return self._random.choices(ways, [6, 3, 4, 2, 5])[0]

    def _one_of(self, phrases: str) -> list[str]:
        return self._random.choice(phrases.split(",")).split()
