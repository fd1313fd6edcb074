"""What an atlas keeps of a cell's looks, and the picture that it serves from that."""

from collections.abc import Iterable
from hashlib import sha256
from io import BytesIO

import msgspec
import numpy as np
from PIL import Image, ImageFilter

from igds.errors import IgdsError
from igds.packing import decode_png, encode_png
from igds.protocol import Crop, Picture
from igds.vision.cell import CYTOPLASM, NUCLEUS, Box, Cell
from igds_server.atlas.tables import Tables, sql_list

SKETCH_PX = 48
"""Enough to show lobes, in about 200 bytes."""

MAX_CROP_PX = 2048


class Sketch(msgspec.Struct, frozen=True, array_like=True):
    png: bytes
    """The outline, in the mean colours of glass, cytoplasm and nucleus."""
    crop: Box
    pixel_um: float | None


class Stored(msgspec.Struct, frozen=True, array_like=True):
    crop: Crop | None = None
    sketch: Sketch | None = None


def store_crop(crop: Crop) -> bytes:
    return msgspec.msgpack.encode(Stored(crop=crop))


def store_sketch(cell: Cell) -> bytes:
    outline = np.array(
        Image.fromarray(cell.outline).resize((SKETCH_PX, SKETCH_PX), Image.Resampling.NEAREST)
    )
    parts = [cell.pixels[cell.outline == part] for part in (CYTOPLASM, NUCLEUS)]
    palette = [cell.white, *(part.mean(axis=0) if len(part) else cell.white for part in parts)]
    image = Image.fromarray((outline >= CYTOPLASM).astype(np.uint8) + (outline == NUCLEUS))
    image.putpalette(np.rint(palette).clip(0, 255).astype(np.uint8).tobytes())
    buffer = BytesIO()
    image.save(buffer, "PNG", optimize=True, bits=2)
    pixel_um = cell.scale.pixel_um and float(cell.scale.pixel_um)
    sketch = Sketch(buffer.getvalue(), Box(*map(int, cell.crop)), pixel_um)
    return msgspec.msgpack.encode(Stored(sketch=sketch))


def fingerprint(cell: Cell) -> bytes:
    """The same for the same pixels, whatever file they came in."""
    place = np.array(cell.box.moved(-cell.crop.x0, -cell.crop.y0), "<i8")
    return sha256(place.tobytes() + cell.pixels.tobytes()).digest()[:16]


def check_crop(crop: Crop) -> None:
    """An enrolled picture will be decoded by every client, and by later releases."""
    size = crop.crop.width, crop.crop.height
    if not (min(size) > 0 and max(size) <= MAX_CROP_PX):
        raise IgdsError(f"a cell's crop may be 1 to {MAX_CROP_PX} pixels a side")
    if crop.box.clipped(crop.crop) != crop.box or max(map(abs, crop.crop)) > 1 << 30:
        raise IgdsError("the cell's box is not within its crop")
    if not all(0 <= level <= 255 for level in crop.white):
        raise IgdsError("the colour of bare glass is not sRGB")
    try:
        for png in (crop.png, crop.outline_png):
            if Image.open(BytesIO(png), formats=["PNG"]).size != size:
                raise IgdsError("a cell's picture and outline must be the size of its crop")
        decode_png(crop.png)
        outline = decode_png(crop.outline_png, "L")
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        raise IgdsError("a cell's picture and outline must be whole PNG files") from None
    if not (outline == NUCLEUS).any():
        raise IgdsError("the cell's outline has no nucleus")


def pictures(tables: Tables, ids: Iterable[int]) -> list[Picture]:
    """In the order asked, less any that the atlas lacks."""
    wanted = list(dict.fromkeys(map(int, ids)))
    rows = tables.query(
        "SELECT id, digest, clip_id, data FROM cells JOIN pictures USING (id) "
        f"WHERE id IN {sql_list(wanted)}"
    )
    found = {}
    for cell, digest, clip, data in rows:
        stored, has_clip = msgspec.msgpack.decode(data, type=Stored), clip is not None
        if crop := stored.crop:
            found[cell] = Picture(cell, crop.png, False, crop.pixel_um, has_clip)
        elif sketch := stored.sketch:
            png = _fetched(digest, sketch.crop)
            found[cell] = Picture(cell, png or _drawn(sketch), not png, sketch.pixel_um, has_clip)
    return [found[cell] for cell in wanted if cell in found]


def _fetched(digest: int, crop: Box) -> bytes | None:
    from igds_server.pbc import fetched_picture

    if path := fetched_picture(digest):
        with Image.open(path) as whole:
            return encode_png(np.array(whole.crop(crop).convert("RGB")))
    return None


def _drawn(sketch: Sketch) -> bytes:
    """At full size. Enlarging the levels smoothly, then cutting them, rounds off the steps."""
    small = Image.open(BytesIO(sketch.png))
    levels = Image.fromarray(np.array(small) * np.uint8(127))
    # Blurring at full size would look the same, and take most of the time.
    smooth = levels.resize((2 * SKETCH_PX,) * 2, Image.Resampling.BILINEAR)
    smooth = smooth.filter(ImageFilter.GaussianBlur(1.4))
    large = smooth.resize((sketch.crop.width, sketch.crop.height), Image.Resampling.BILINEAR)
    image = large.point(lambda level: round(level / 127))
    image.putpalette(small.getpalette() or [])
    buffer = BytesIO()
    image.save(buffer, "PNG", compress_level=1)
    return buffer.getvalue()
