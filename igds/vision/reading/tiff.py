"""TIFF with its microscopy dialects (OME, ImageJ, Aperio), through tifffile."""

import logging
import math
import re
from collections.abc import Iterator
from typing import Any, BinaryIO
from xml.etree import ElementTree

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image
from tifffile import COMPRESSION, PHOTOMETRIC, RESUNIT, TiffFile, TiffPage, TiffPageSeries

from igds.errors import IgdsError
from igds.vision.reading.picture import (
    PIXEL_UM_RANGE,
    Picture,
    check_size,
    greyscale,
    plausible_pixel_um,
)
from igds.vision.reading.sharpness import sharpness
from igds.vision.reading.srgb import to_8_bits, to_upright_srgb

MAX_STACK_BYTES = 2 * 2**30
"""Holds a focus stack of 35 pages of 20 megapixels."""

_UM_PER_UNIT = {"nm": 1e-3, "mm": 1e3, "cm": 1e4, "m": 1e6} | dict.fromkeys(
    ("µm", "μm", "um", "micron", "microns", "\\u00B5m"), 1.0
)

_AS_STORED = [0, 1, 2]
_PRIMARIES = {"red": 0xFF0000, "green": 0x00FF00, "blue": 0x0000FF}
_DECODED_TO_RGB = {COMPRESSION.JPEG, COMPRESSION.OJPEG}
_RGB_OR_CHANNELS = {PHOTOMETRIC.RGB, PHOTOMETRIC.YCBCR, PHOTOMETRIC.PALETTE, PHOTOMETRIC.MINISBLACK}

# It logs remarks on other programs' metadata, which would land on stderr among our own lines.
logging.getLogger("tifffile").addHandler(logging.NullHandler())


def read_tiff(file: BinaryIO) -> Picture:
    with TiffFile(file) as tiff:
        _check_whole(tiff)
        # Pages saved one at a time are a series each. Thumbnails and labels have other shapes.
        first = max(tiff.series, key=lambda series: math.prod(series.keyframe.shape))
        stack = [series for series in tiff.series if series.shape == first.shape]
        page = first.keyframe
        check_size(page.imagewidth, page.imagelength)
        if sum(series.nbytes for series in stack) > MAX_STACK_BYTES:
            raise IgdsError(f"the stack is too large: over {MAX_STACK_BYTES >> 30} GB unpacked")
        order = _ome_colour_order(tiff.ome_metadata) if tiff.ome_metadata else _AS_STORED
        planes = [plane for series in stack for plane in _planes(series, order)]
        sharpest = max(planes, key=sharpness) if len(planes) > 1 else planes[0]
        return Picture(to_upright_srgb(_image(sharpest, page)), _pixel_um(tiff, page))


def _check_whole(tiff: TiffFile) -> None:
    """tifffile stops quietly at a broken link between pages, and the sharpest may lie beyond it."""
    last_link = tiff.pages.next_page_offset
    if last_link and tiff.pages:
        tiff.filehandle.seek(last_link)
        if not any(tiff.filehandle.read(tiff.tiff.offsetsize)):
            return
    raise ValueError("pages are missing")


def _planes(series: TiffPageSeries, order: list[int]) -> Iterator[NDArray[np.uint8]]:
    """Height × width × colours. Only metadata makes pages into colours, never their count."""
    page, axes = series.keyframe, series.axes
    sizes = dict(zip(axes, series.shape, strict=True))
    samples: NDArray[Any]
    if page.photometric == PHOTOMETRIC.PALETTE and page.colormap is not None:
        samples, axes, colours = to_8_bits(page.colormap.T)[series.asarray()], axes + "c", "c"
    elif sizes.get("S", 1) >= 3:
        samples, colours = series.asarray(), "S"
    elif sizes.get("C") == 3:
        samples, colours = series.asarray().take(order, axes.index("C")), "C"
    else:
        raise greyscale()
    samples = np.moveaxis(samples, [axes.index(axis) for axis in "YX" + colours], [-3, -2, -1])
    for index in np.ndindex(samples.shape[:-3]):
        plane = samples[index]
        if plane.shape[-1] > 3 and page.photometric != PHOTOMETRIC.SEPARATED:
            # Alpha may fill all 16 bits while the colours fill 12.
            opaque = np.where(plane[..., 3] > 0, np.uint8(255), np.uint8(0))
            yield np.dstack([to_8_bits(plane[..., :3]), opaque])
        else:
            yield to_8_bits(plane[..., :4])


def _image(plane: NDArray[np.uint8], page: TiffPage) -> Image.Image:
    height, width, colours = plane.shape
    if page.photometric == PHOTOMETRIC.SEPARATED:
        mode = "CMYK"
    elif page.photometric == PHOTOMETRIC.YCBCR and page.compression not in _DECODED_TO_RGB:
        mode = "YCbCr"
    elif page.photometric in _RGB_OR_CHANNELS:
        mode = "RGBA"[:colours]
    else:
        raise IgdsError(f"can't read {PHOTOMETRIC(page.photometric).name} colours; save it as RGB")
    image = Image.frombytes(mode, (width, height), plane.tobytes())
    image.info["icc_profile"] = page.iccprofile
    image.getexif()[ExifTags.Base.Orientation] = int(page.tags.valueof("Orientation", 1))
    return image


def _pixel_um(tiff: TiffFile, page: TiffPage) -> float | None:
    across = page.resolution[0]
    unit = _UM_PER_UNIT.get((tiff.imagej_metadata or {}).get("unit", ""))
    if tiff.ome_metadata:
        pixel_um = _ome_pixel_um(tiff.ome_metadata)
    elif aperio := re.search(r"\|\s*MPP\s*=\s*(\d+\.?\d*)", page.description):
        pixel_um = float(aperio[1])
    elif unit and across:
        pixel_um = unit / across
    elif page.resolutionunit != RESUNIT.NONE:
        return plausible_pixel_um(page.get_resolution(RESUNIT.MICROMETER)[0])
    else:
        return None
    low, high = PIXEL_UM_RANGE
    # Exporters write exactly 1 when they have no calibration.
    return pixel_um if low <= pixel_um <= high and pixel_um != 1 else None


def _ome_colour_order(xml: str) -> list[int]:
    """Where red, green and blue are among three channels. OME's colours are signed RGBA."""
    colours = [
        _PRIMARIES.get(each.get("Name", "").casefold(), int(each.get("Color", 0)) >> 8 & 0xFFFFFF)
        for each in ElementTree.fromstring(xml).findall(".//{*}Channel")[:3]
    ]
    if set(colours) != set(_PRIMARIES.values()):
        return _AS_STORED
    return [colours.index(primary) for primary in _PRIMARIES.values()]


def _ome_pixel_um(xml: str) -> float:
    pixels = ElementTree.fromstring(xml).find(".//{*}Pixels")
    stated = {} if pixels is None else pixels.attrib
    unit = _UM_PER_UNIT.get(stated.get("PhysicalSizeXUnit", "µm"), 0)
    return float(stated.get("PhysicalSizeX", 0)) * unit
