"""The Vosk model on disk: installing it, and whether it has passed `igds doctor --voice`."""

import shutil
import tempfile
from pathlib import Path

from igds.download import download
from igds.errors import IgdsError
from igds.folders import data_folder, state_folder
from igds.private import private_folder, write_private
from igds.settings import VoiceSettings

URL = "https://alphacephei.com/vosk/models/vosk-model-small-en-us-0.15.zip"
SHA256 = "30f26242c4eb449f948e42cb302dd7a686cb29a3423a8367f99ff41780942498"
# Vosk crashes if given a grammar without the last two, which only its small models have.
_NEEDED = ("am/final.mdl", "conf/mfcc.conf", "graph/HCLr.fst", "graph/Gr.fst")


def model_folder(settings: VoiceSettings) -> Path | None:
    if settings.model:
        return Path(settings.model).expanduser()
    return _installed() if _installed().is_dir() else None


def check_model(folder: Path) -> None:
    for part in _NEEDED:
        if not (folder / part).is_file():
            raise IgdsError(f"{folder} is not one of Vosk's small models: it has no {part}")


def install_model(source: Path | None = None) -> Path:
    """From a folder, or else from its makers. The former stays until the new one is whole."""
    with tempfile.TemporaryDirectory(dir=private_folder(data_folder())) as scratch:
        if source:
            check_model(source)
            draft = Path(shutil.copytree(source, Path(scratch, "model")))
        else:
            draft = _download(Path(scratch))
        if _installed().exists():
            _installed().rename(Path(scratch, "former"))
        return draft.rename(_installed())


def is_trusted(folder: Path) -> bool:
    return _trust_path().exists() and _trust_path().read_bytes() == _identity(folder)


def set_trusted(folder: Path, trusted: bool) -> None:
    write_private(_trust_path(), _identity(folder) if trusted else b"")


def _download(scratch: Path) -> Path:
    otherwise = "fetch and unzip it elsewhere, then run `igds vosk FOLDER`"
    archive = download(URL, SHA256, scratch / "model.zip", otherwise)
    shutil.unpack_archive(archive, scratch)
    return scratch / Path(URL).stem


def _installed() -> Path:
    return data_folder() / "vosk-model"


def _trust_path() -> Path:
    return state_folder() / "vosk-passed"


def _identity(folder: Path) -> bytes:
    """Changes when another model takes this one's place."""
    about = (folder / _NEEDED[0]).stat()
    return f"{about.st_size} {about.st_mtime_ns} ".encode() + bytes(folder.resolve())
