"""Running networks. The shipped ones are each loaded once, and only when first run."""

from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any


@cache
def network(name: str) -> Any:
    return open_network(files("igds_data").joinpath(f"{name}.onnx").read_bytes())


def open_network(weights: bytes | Path, *switches: str) -> Any:
    """`switches` are those of onnxruntime's session settings to turn on."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # The cores are shared out by picture, or by recogniser.
    for switch in switches:
        options.add_session_config_entry(switch, "1")
    return onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
