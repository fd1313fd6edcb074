"""The child process in which `igds doctor` tries the devices and the recognisers."""

import queue
from collections.abc import Iterator
from random import Random

import numpy as np
from msgspec.structs import replace

from igds.bench.commands import TABLE, Context
from igds.bench.grammar import Meaning
from igds.errors import IgdsError
from igds.settings import VoiceSettings
from igds.voice.child import Receive, Send
from igds.voice.devices import Microphone, Speaker
from igds.voice.endpoint import RecentSound
from igds.voice.engines import open_vocabulary
from igds.voice.listener import LONG_PAUSE, SHORTEST
from igds.voice.moonshine.files import installed_moonshine
from igds.voice.mouth import open_synthesiser, render
from igds.voice.orders import Examine, Prompt, Score
from igds.voice.recording import listen_to
from igds.voice.spectrum import FRAMES_A_SECOND, RATE_HZ, Floats
from igds.voice.vocabulary import Vocabulary, describe_unknown
from igds.voice.vosk_model import model_folder, set_trusted

_PHRASES = 10
_SILENT_S = 20  # before the reading is given up


def run(send: Send, receive: Receive) -> None:
    inbox: queue.SimpleQueue[Examine] = queue.SimpleQueue()
    receive(inbox.put)
    order = inbox.get()
    look = {
        "microphone": _microphone,
        "speaker": _speaker,
        "recogniser": _recogniser,
        "reading": _reading,
    }[order.part]
    for message in look(order.settings):
        send(message)
    send(None)


def _microphone(settings: VoiceSettings) -> Iterator[str]:
    microphone, sound = Microphone(settings.microphone), np.zeros(0, np.float32)
    for block in microphone.arrivals():
        if len(sound := np.concatenate([sound, block])) > RATE_HZ:
            break
    if not sound.any():
        raise IgdsError(f"{microphone.name} is silent: unmute it, and let this terminal use it")
    yield f"{microphone.name}, with the room at {20 * np.log10(sound.std() + 1e-9):.0f} dB"


def _speaker(settings: VoiceSettings) -> Iterator[str]:
    speaker = Speaker(settings.speaker, lambda block, *_: block.fill(0))
    if not len(render(open_synthesiser(), "Listening.", speaker.rate_hz)):
        raise IgdsError("the speech synthesiser makes no sound: install a voice for it")
    yield speaker.name


def _recogniser(settings: VoiceSettings) -> Iterator[str]:
    vocabulary = open_vocabulary(settings, Context.AWAKE)
    name = vocabulary.engine.name
    yield describe_unknown(name, vocabulary.unknown_words) if vocabulary.unknown_words else name


def _reading(settings: VoiceSettings) -> Iterator[Prompt | Score]:
    """Each phrase is recorded once, and played to every engine, the one in use first."""
    microphone, folder = Microphone(settings.microphone), model_folder(settings)
    # The built-in engine knows only English.
    built_in = ["moonshine"] * bool(installed_moonshine()) + ["pocketsphinx"]
    engines = ["vosk"] * bool(folder) + built_in * (not (folder and settings.grammar))
    engines.sort(key=lambda engine: engine != settings.engine)
    vocabularies = [open_vocabulary(replace(settings, engine=e), Context.AWAKE) for e in engines]
    script, blocks, takes = script_for(vocabularies), microphone.arrivals(), []
    next(blocks)  # the microphone is open before the first phrase is asked for
    for number, meaning in enumerate(script, start=1):
        yield Prompt(f"{number:2}/{len(script)}  {settings.name} {meaning.text}")
        takes.append(_one_utterance(blocks))
    for engine, vocabulary in zip(engines, vocabularies, strict=True):
        score = grade(vocabulary, script, takes)
        if folder and engine == "vosk":
            set_trusted(folder, score.passed)
        yield score


def script_for(vocabularies: list[Vocabulary]) -> list[Meaning]:
    """A phrase for each of some commands. Half change stored data, which is what a pass allows."""
    first, *others = (each.sentences for each in vocabularies)
    shared = [meaning for words, meaning in first.items() if all(words in each for each in others)]
    Random(0).shuffle(shared)
    phrases = {meaning.name: meaning for meaning in shared}.values()
    storing = [each for each in phrases if TABLE[each.name].stores][: _PHRASES // 2]
    return [*(each for each in phrases if not TABLE[each.name].stores)][
        : _PHRASES - len(storing)
    ] + storing


def _one_utterance(blocks: Iterator[Floats]) -> list[Floats]:
    sound, take = RecentSound(), []
    while sound.now < _SILENT_S * FRAMES_A_SECOND:
        take.append(next(blocks))
        sound.extend(take[-1])
        speech = sound.speech_since(0)
        if speech and len(speech.frames) >= SHORTEST and sound.now - speech.end > LONG_PAUSE:
            return take
    raise IgdsError("no phrase was heard: `igds doctor` checks the microphone")


def grade(vocabulary: Vocabulary, script: list[Meaning], takes: list[list[Floats]]) -> Score:
    right = wrong = 0
    for asked, take in zip(script, takes, strict=True):
        heard = [decision.verdict.meaning for decision in listen_to(take, vocabulary)]
        obeyed = {meaning.command for meaning in heard if meaning}
        right += obeyed == {asked.command}
        wrong += bool(obeyed - {asked.command})
    return Score(vocabulary.engine.name, len(script), right, wrong)
