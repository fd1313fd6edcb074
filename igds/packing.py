"""Cells and their measurements, to and from the forms that travel and are stored."""

from io import BytesIO

import cv2
import numpy as np
from PIL import Image

from igds.attributes import VERSION
from igds.attributes.attribute import Measurements
from igds.protocol import Crop, Probe
from igds.vision.cell import Box, Cell, Pixels, Scale


def make_probe(cell: Cell, measurements: Measurements) -> Probe:
    packed = {name: values.astype("<f4").tobytes() for name, values in measurements.items()}
    return Probe(VERSION, packed, cell.scale.source, cell.defect, cell.synthetic)


def pack_cell(cell: Cell) -> Crop:
    return Crop(
        png=encode_png(cell.pixels),
        outline_png=encode_png(cell.outline),
        box=Box(*map(int, cell.box)),
        crop=Box(*map(int, cell.crop)),
        pixel_um=cell.scale.pixel_um and float(cell.scale.pixel_um),
        scale=cell.scale.source,
        white=(float(cell.white[0]), float(cell.white[1]), float(cell.white[2])),
    )


def unpack_cell(crop: Crop) -> Cell:
    pixels, outline = decode_png(crop.png), decode_png(crop.outline_png, "L")
    return Cell(crop.box, crop.crop, pixels, outline, Scale(crop.pixel_um, crop.scale), crop.white)


def encode_png(pixels: Pixels) -> bytes:
    """Grey or RGB. OpenCV takes less than half the time that Pillow does."""
    _, png = cv2.imencode(".png", pixels[..., ::-1] if pixels.ndim == 3 else pixels)
    return png.tobytes()


def decode_png(png: bytes, mode: str = "RGB") -> Pixels:
    return np.array(Image.open(BytesIO(png), formats=["PNG"]).convert(mode))
