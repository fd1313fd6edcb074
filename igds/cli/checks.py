"""What `igds doctor` looks at. A note is something that IGDS works without."""

import queue
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import Literal

from igds.bench.grammar import load_grammar
from igds.cli.searching import reach_atlas
from igds.errors import IgdsError
from igds.output import warn
from igds.settings import VoiceSettings, load_settings, settings_path
from igds.voice.child import Child, Stopped
from igds.voice.live import why_off
from igds.voice.moonshine.files import installed_moonshine
from igds.voice.orders import Examine, Prompt, Score

State = Literal["ok", "note", "problem"]
_SMALLEST = (80, 24)
_PATIENCE_S = 90  # for a child's next word; a first run compiles


@dataclass(frozen=True)
class Finding:
    part: str
    state: State
    detail: str


def run_checks(atlas: str | None, server: str | None) -> Iterator[Finding]:
    settings = _check("Settings", _settings)
    yield settings
    if settings.state == "problem":
        return
    voice = load_settings().voice
    yield _check("Terminal", _terminal)
    for part in ("Microphone", "Speaker"):
        yield _check(part, partial(_device, voice, part.lower()))
    yield _check("Recogniser", lambda: ("ok", str(*_examine(voice, "recogniser"))))
    yield _check("Moonshine", _moonshine)
    yield _check("Vosk", partial(_vosk, voice))
    yield _check("Networks", _networks)
    yield _check("Camera", _camera)
    yield _check("Server", partial(_server, atlas, server))


def voice_checks() -> Iterator[Finding]:
    voice = load_settings().voice
    if why := why_off(voice):
        raise IgdsError(why)
    warn("Say each phrase as it appears, the way that you would at the bench.")
    failing: State = "problem"
    for message in _examine(voice, "reading"):
        if isinstance(message, Prompt):
            warn(message.text)
        elif isinstance(message, Score):
            detail = f"{message.right} of {message.total} right, {message.wrong} taken for another"
            if not message.passed:
                detail += "; try a headset, or a quieter room"
            yield Finding(message.engine, "ok" if message.passed else failing, detail)
            failing = "note"  # The first is the one in use.


def _check(part: str, look: Callable[[], tuple[State, str]]) -> Finding:
    try:
        return Finding(part, *look())
    except (IgdsError, OSError) as error:
        return Finding(part, "problem", str(error))


def _examine(settings: VoiceSettings, part: str) -> Iterator[object]:
    messages: queue.SimpleQueue[object] = queue.SimpleQueue()
    with closing(Child("igds.voice.examiner", Examine(settings, part), messages.put)):
        try:
            while (message := messages.get(timeout=_PATIENCE_S)) is not None:
                if isinstance(message, Stopped):
                    raise IgdsError(message.why)
                yield message
        except queue.Empty:
            raise IgdsError("it doesn't answer: plug the device in again") from None


def _settings() -> tuple[State, str]:
    load_grammar(load_settings().voice)
    return "ok", f"{settings_path()}{'' if settings_path().exists() else ' (none yet)'}"


def _terminal() -> tuple[State, str]:
    from igds.tui.pictures.terminal import detect

    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        return "note", "none: the workstation needs one, and the other commands don't"
    columns, lines = shutil.get_terminal_size()
    if columns < _SMALLEST[0] or lines < _SMALLEST[1]:
        return "problem", "{}×{}: enlarge it to {}×{}".format(columns, lines, *_SMALLEST)
    if (protocol := detect().protocol) == "blocks":
        return "note", f"{columns}×{lines}, coarse pictures; Kitty or Sixel would show chromatin"
    return "ok", f"{columns}×{lines}, pictures by {protocol.title()}"


def _device(settings: VoiceSettings, part: str) -> tuple[State, str]:
    if why := why_off(settings):
        return "note", why
    return "ok", str(*_examine(settings, part))


def _moonshine() -> tuple[State, str]:
    if folder := installed_moonshine():
        return "ok", str(folder)
    return "note", "not installed; `igds moonshine` downloads it (67 MB), and far less is misheard"


def _vosk(settings: VoiceSettings) -> tuple[State, str]:
    from igds.voice.vosk_model import check_model, is_trusted, model_folder

    if not (folder := model_folder(settings)):
        return "note", "no model; `igds vosk` downloads it (41 MB), or takes a folder"
    check_model(folder)
    if not is_trusted(folder):
        return "note", "confirms what changes stored data, until `igds doctor --voice` passes it"
    return "ok", f"{folder} has passed on your voice"


def _networks() -> tuple[State, str]:
    from pathlib import Path

    import igds_data
    from igds.networks import network

    names = sorted(path.stem for path in Path(igds_data.__file__).parent.glob("*.onnx"))
    for name in names:
        network(name)
    return "ok", ", ".join(names)


def _camera() -> tuple[State, str]:
    from igds.sources.camera import list_cameras

    if names := list_cameras():
        return "ok", ", ".join(names)
    return "note", "none; if only its vendor's software sees it, use `igds open --watch DIR`"


def _server(atlas: str | None, server: str | None) -> tuple[State, str]:
    with reach_atlas(atlas, server) as client:
        return "ok", f"answers, with {client.health().cells} cells"
