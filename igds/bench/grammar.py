"""The finite-state grammar, for speech and the typed command line alike.

It is small enough to write out, so in each context it is a table of whole sentences: an
utterance counts only if all of it is one of them.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import igds_grammars
from igds.bench.commands import TABLE, Command, Context, Slot
from igds.bench.grammar_file import Phrasebook, Words, is_slot, numbers_in, slot_kind
from igds.folders import config_folder
from igds.settings import VoiceSettings

ENGLISH = Path(igds_grammars.__file__).with_name("english.phrases")
_INITIALS = re.compile(r"\b[A-Z]{2,5}\b")


@dataclass(frozen=True, slots=True)
class Meaning:
    name: str
    value: int | str | None
    text: str  # the phrase, with its number as digits

    @property
    def command(self) -> tuple[str, int | str | None]:
        """The same for every way of saying it."""
        return self.name, self.value


Sentences = dict[Words, Meaning]


class Grammar:
    def __init__(
        self, book: Phrasebook, classes: Sequence[str] = (), categories: Sequence[str] = ()
    ) -> None:
        self.book = book
        self._names = {Slot.CLASS: classes, Slot.CATEGORY: categories}
        self._typed: dict[Context, dict[str, Meaning]] = {}

    def sentences(self, context: Context) -> Sentences:
        """Everything that can be said. A command's own words outrank a class of the same name."""
        sentences: Sentences = {}
        for name, phrases in self.book.commands.items():
            if context in TABLE[name].contexts:
                for words, value, text in (one for each in phrases for one in self._fill(each)):
                    if value is None or words not in sentences:
                        sentences[words] = Meaning(name, value, text)
        return sentences

    def parse(self, text: str, context: Context = Context.AWAKE) -> Command | None:
        """The command that a typed line gives. Text may follow the phrase of one that takes it."""
        if context not in self._typed:
            self._typed[context] = {
                " ".join(words_of(form)): meaning
                for words, meaning in self.sentences(context).items()
                for form in (meaning.text, " ".join(words))
            }
        line = " ".join(words_of(text))
        if meaning := self._typed[context].get(line):
            return Command(meaning.name, meaning.value)
        for name, phrases in self.book.commands.items():
            if context in TABLE[name].contexts:
                for phrase in phrases:
                    if (value := _typed_value(text, phrase, TABLE[name].slot)) is not None:
                        return Command(name, value)
        return None

    def examples(self, name: str) -> list[str]:
        """A command's phrases for help, the usual one first."""
        return [
            " ".join(f"{{{slot_kind(word)}}}" if is_slot(word) else word for word in phrase)
            for phrase in self.book.commands.get(name, [])
        ]

    def _fill(self, phrase: Words) -> Iterator[tuple[Words, int | str | None, str]]:
        """The phrase with each thing that can stand in its slot: words, value and text."""
        before, slot, after = _split(phrase)
        if slot is None:
            yield phrase, None, " ".join(phrase)
        elif slot_kind(slot) == Slot.NUMBER:
            for number in numbers_in(slot):
                text = " ".join((*before, str(number), *after))
                for words in self.number_words.get(number, []):
                    yield (*before, *words, *after), number, text
        else:
            for name in self._names[slot_kind(slot) or Slot.CLASS]:
                aliases = self.book.aliases.get(name.casefold(), [])
                for words in filter(None, [words_of(spell_initials(name)), *aliases]):
                    yield (*before, *words, *after), name, " ".join((*before, name, *after))

    @cached_property
    def number_words(self) -> dict[int, list[Words]]:
        spoken: dict[int, list[Words]] = {}
        for key in sorted(self.book.numbers, key=int):
            for before, slot, after in map(_split, self.book.numbers[key]):
                parts = (
                    [(n, w) for n in numbers_in(slot) for w in spoken.get(n, [])] if slot else []
                )
                for part, words in parts if slot else [(0, ())]:
                    spoken.setdefault(int(key) + part, []).append((*before, *words, *after))
        return spoken


def user_phrases_path() -> Path:
    return config_folder() / "phrases.txt"


def load_grammar(
    settings: VoiceSettings, classes: Sequence[str] = (), categories: Sequence[str] = ()
) -> Grammar:
    """The shipped phrases, or the translation that the settings name, and the user's own."""
    book = Phrasebook()
    book.read(Path(settings.grammar).expanduser() if settings.grammar else ENGLISH)
    if user_phrases_path().exists():
        book.read(user_phrases_path())
    return Grammar(book, classes, categories)


def words_of(text: str) -> Words:
    return tuple(re.findall(r"[^\W_]+(?:'\w+)?", text.casefold().replace("’", "'")))


def spell_initials(text: str) -> str:
    return _INITIALS.sub(lambda initials: " ".join(initials[0]), text)


def _split(phrase: Words) -> tuple[Words, str | None, Words]:
    for index, word in enumerate(phrase):
        if is_slot(word):
            return phrase[:index], word, phrase[index + 1 :]
    return phrase, None, ()


def _typed_value(text: str, phrase: Words, kind: Slot) -> int | str | None:
    """What a keyboard can give and a voice can't: free text, and numbers past the phrase's."""
    before, slot, after = _split(phrase)
    if kind == Slot.TEXT:
        pieces = [*map(re.escape, phrase), r"(.+)"]
    elif kind == Slot.NUMBER and slot:
        pieces = [*map(re.escape, before), r"(\d{1,9})", *map(re.escape, after)]
    else:
        return None
    if not (match := re.fullmatch(r"\s+".join(pieces), text.strip(), re.IGNORECASE)):
        return None
    return match[1] if kind == Slot.TEXT else int(match[1])
