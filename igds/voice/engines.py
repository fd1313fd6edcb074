"""Which recogniser to use. Each is imported only when it is chosen."""

from typing import TYPE_CHECKING

from igds.bench.categories import CATEGORIES
from igds.bench.commands import Context
from igds.bench.grammar import Grammar, load_grammar
from igds.errors import IgdsError
from igds.settings import VoiceSettings
from igds.voice.engine import Engine
from igds.voice.moonshine.files import installed_moonshine
from igds.voice.vocabulary import ANSWERS, Vocabulary
from igds.voice.vosk_model import model_folder

if TYPE_CHECKING:
    from igds.voice.sphinx.engine import SphinxEngine


def open_engine(settings: VoiceSettings) -> Engine:
    """Vosk whenever it has a model, unless the settings say otherwise."""
    if settings.engine in ("auto", "vosk") and (folder := model_folder(settings)):
        from igds.voice.vosk_engine import VoskEngine

        return VoskEngine(folder)
    if settings.engine == "vosk":
        raise IgdsError("Vosk has no model: run `igds vosk`")
    return open_built_in(settings)


def open_built_in(settings: VoiceSettings) -> "SphinxEngine":
    """With Moonshine whenever it is installed, unless the settings say otherwise."""
    from igds.voice.sphinx.engine import SphinxEngine
    from igds.voice.sphinx.model import load_model, pronouncer
    from igds.voice.sphinx.rival import Rival

    grammar = usual_grammar(settings)
    pronounce = pronouncer(grammar.book.sounds)
    if settings.engine != "pocketsphinx" and (folder := installed_moonshine()):
        from igds.voice.moonshine.opinion import Moonshine

        return SphinxEngine(pronounce, Moonshine(folder, grammar.number_words))
    if settings.engine == "moonshine":
        raise IgdsError("Moonshine is not installed: run `igds moonshine`")
    own_words = {word for words in grammar.sentences(Context.AWAKE) for word in words}
    return SphinxEngine(pronounce, Rival(load_model(), own_words, pronounce))


def open_vocabulary(settings: VoiceSettings, context: Context) -> Vocabulary:
    """For use with no atlas open."""
    sentences = usual_grammar(settings).sentences(context)
    name = "" if context in ANSWERS else settings.name
    return Vocabulary(open_engine(settings), sentences, name)


def usual_grammar(settings: VoiceSettings) -> Grammar:
    """With the count's usual categories, and the classes that they count."""
    categories = [category.name for category in CATEGORIES]
    classes = [*categories, *(name for category in CATEGORIES for name in category.classes)]
    return load_grammar(settings, classes, categories)
