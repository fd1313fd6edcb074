"""The user's settings: one TOML file, in which every key is optional."""

import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Literal

import msgspec

from igds.bench.preferences import Preferences
from igds.errors import IgdsError
from igds.folders import config_folder


class Table(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A table of the file. A `ValueError` from `__post_init__` is reported with its line."""


class VoiceSettings(Table, frozen=True):
    audio: Literal["auto", "on", "off"] = "auto"  # auto is off when IGDS itself runs over SSH
    engine: Literal["auto", "vosk", "moonshine", "pocketsphinx"] = "auto"
    model: str | None = None  # a Vosk model's folder, in place of the installed one
    grammar: str | None = None  # a translation, in place of the English phrases
    microphone: str | None = None  # part of its name
    speaker: str | None = None
    name: str = ""  # if set, commands begin with it
    push_to_talk: bool = False


class Settings(Table, frozen=True):
    atlas: str | None = None
    server: str | None = None
    profile: str | None = None
    workstation: Preferences = Preferences()
    voice: VoiceSettings = VoiceSettings()

    def __post_init__(self) -> None:
        if self.atlas and self.server:
            raise ValueError("set atlas or server, not both")


def settings_path() -> Path:
    return config_folder() / "settings.toml"


def load_settings(path: Path | None = None) -> Settings:
    path = path or settings_path()
    if not path.exists():
        return Settings()
    try:
        text = path.read_text(encoding="utf-8-sig")
        return _parse(text)
    except UnicodeDecodeError:
        raise IgdsError(f"{path}: save this file as UTF-8") from None
    except OSError as error:
        raise IgdsError(f"{path}: {error.strerror}") from None
    except tomllib.TOMLDecodeError as error:
        last = f"line {len(text.splitlines())}, the last"
        raise IgdsError(f"{path}: {str(error).replace('end of document', last)}") from None
    except msgspec.ValidationError as error:
        raise IgdsError(f"{path}, line {_line_of(error, text)}: {error}") from None


def _parse(text: str) -> Settings:
    return msgspec.convert(tomllib.loads(text), Settings)


def _line_of(mistake: msgspec.ValidationError, text: str) -> int:
    """The parser keeps no positions, so find the shortest start of the file that fails alike."""
    lines = text.splitlines(keepends=True)
    for count in range(1, len(lines)):
        try:
            with suppress(tomllib.TOMLDecodeError):
                _parse("".join(lines[:count]))
        except msgspec.ValidationError as error:
            if str(error) == str(mistake):
                return count
    return len(lines)
