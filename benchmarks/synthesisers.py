"""The programs that speak for the voice benchmark. A voice is named `program:name`."""

import json
import subprocess
import wave
from functools import cache
from pathlib import Path

import numpy as np
import soundfile

from igds.folders import cache_folder


def synthesise(voice: str, text: str, path: Path) -> None:
    program, name = voice.split(":")
    sentence = text if text.endswith(",") else text + "."
    if program == "piper":
        with wave.open(str(path), "wb") as file:
            _piper(name).synthesize_wav(sentence, file)
    elif program == "kokoro":
        soundfile.write(path, _kokoro(name, sentence), 24000)
    elif program == "flite":
        subprocess.run(["flite", "-voice", name, "-t", text, "-o", path], check=True)
    else:
        subprocess.run(["espeak-ng", "-v", name, "-s", "155", "-w", path, text], check=True)


@cache
def _piper(name: str):
    from piper import PiperConfig, PiperVoice

    stem = "/".join([name[:2], *name.split("-"), name])
    session, settings = _from_hub("rhasspy/piper-voices", f"{stem}.onnx", f"{stem}.onnx.json")
    return PiperVoice(session, PiperConfig.from_dict(settings))


def _kokoro(name: str, sentence: str) -> np.ndarray:
    """docs/voice.md says how to put its voices in the cache."""
    from piper.phonemize_espeak import EspeakPhonemizer

    model = "onnx-community/Kokoro-82M-v1.0-ONNX"
    session, settings = _from_hub(model, "onnx/model.onnx", "tokenizer.json")
    [phonemes] = EspeakPhonemizer().phonemize("en" if name[0] == "b" else "en-us", sentence)
    tokens = [token for each in phonemes if (token := settings["model"]["vocab"].get(each))]
    styles = np.fromfile(cache_folder() / "kokoro-voices" / f"{name}.bin", "<f4")
    inputs = {
        "input_ids": np.array([[0, *tokens, 0]]),
        "style": styles.reshape(-1, 1, 256)[len(tokens)],
        "speed": np.ones(1, np.float32),
    }
    return session.run(None, inputs)[0][0]


@cache
def _from_hub(repository: str, model: str, settings: str):
    import onnxruntime
    from huggingface_hub import hf_hub_download

    onnxruntime.set_seed(0)  # each take is drawn at random
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(hf_hub_download(repository, model), options)
    return session, json.loads(Path(hf_hub_download(repository, settings)).read_bytes())
