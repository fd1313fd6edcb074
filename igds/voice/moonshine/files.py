"""The model on disk."""

import hashlib
import tempfile
from pathlib import Path

from igds.download import download
from igds.errors import IgdsError
from igds.folders import data_folder
from igds.private import private_folder, write_private

URL = (
    "https://huggingface.co/onnx-community/moonshine-base-ONNX"
    "/resolve/b1e9b6aae3c3c7298f10c3798393fdf38e8fbbad"
)
ENCODER = "onnx/encoder_model_quantized.onnx"
DECODER = "onnx/decoder_model_merged_quantized.onnx"
TOKENS = "tokenizer.json"
# The clues' weights were fitted to these very files, so no others will do.
SHA256 = {
    ENCODER: "1dd9ab0a7f987113d30affcba5a068d11c8f90fa0223caa3e491ade431ad9751",
    DECODER: "cc9f3cd6698a369c6008b41aa60aa3fb3322e7f03c9bdf19d8e6b7200afca4f3",
    TOKENS: "7b913404bdd039af4756783218af4440bc07fb7d6d8258d677e34f95b3ec416f",
}


def installed_moonshine() -> Path | None:
    return _folder() if all((_folder() / name).is_file() for name in SHA256) else None


def install_moonshine(source: Path | None = None) -> Path:
    """From a copy of its repository, or else from the hub. What is already sound is kept."""
    for name, sha256 in SHA256.items():
        if _digest(_folder() / name) == sha256:
            continue
        if not source:
            with tempfile.TemporaryDirectory(dir=private_folder(data_folder())) as scratch:
                otherwise = "copy its repository elsewhere, then run `igds moonshine FOLDER`"
                fetched = download(f"{URL}/{name}", sha256, Path(scratch, name), otherwise)
                write_private(_folder() / name, fetched.read_bytes())
        elif _digest(source / name) == sha256:
            write_private(_folder() / name, (source / name).read_bytes())
        else:
            raise IgdsError(f"{source / name} is missing, or differs from {URL}/{name}")
    return _folder()


def _folder() -> Path:
    return data_folder() / "moonshine"


def _digest(path: Path) -> str | None:
    return hashlib.sha256(path.read_bytes()).hexdigest() if path.is_file() else None
