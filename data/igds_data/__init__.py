"""The starter atlas, the networks' and the recogniser's weights, and the practice set's recipe."""

from pathlib import Path

FOLDER = Path(__file__).parent
STARTER_ATLAS = FOLDER / "starter.sqlite"
EMBEDDING = FOLDER / "embedding.onnx"

TRAINED_ON = FOLDER / "embedding-pictures.bin"
"""The digests (`Sample.digests`) of the pictures that the embedding was trained on."""
