"""What a small network sees in the cell. Its recipe is in training/embedding."""

from functools import lru_cache

import cv2
import numpy as np

from igds.attributes.attribute import Attribute, Values
from igds.attributes.view import View
from igds.networks import network
from igds.vision.cell import Pixels
from igds.vision.regions import Mask
from igds.vision.stain import REFERENCE_GLASS

SIDE_PX = 96
KIND, FEATURES = 16, 256

_FRAME = 0.86  # Of the view, which leaves a tenth of the cell's width on each side.
_HALO_PX = 9  # Kept around the outline, so that a slightly wrong one loses no cytoplasm.


def portrait(pixels: Pixels, cell: Mask) -> Values:
    """The network's input, 3 × SIDE_PX × SIDE_PX: the cell alone, filling the frame.

    Its size and its neighbours are left out, so that neither a wrong scale nor the look of a
    laboratory's red cells can sway the network.
    """
    trim = round(len(pixels) * (1 - _FRAME) / 2)
    frame = np.s_[trim : len(pixels) - trim, trim : len(pixels) - trim]
    size = (SIDE_PX, SIDE_PX)
    small = cv2.resize(pixels[frame], size, interpolation=cv2.INTER_AREA)
    inside = cv2.resize(cell[frame].astype(np.float32), size)
    halo = np.minimum(cv2.GaussianBlur(inside, (0, 0), _HALO_PX / 3) * 4, 1)
    darkness = (REFERENCE_GLASS - small.astype(np.float32)) / 64
    return np.ascontiguousarray(darkness.transpose(2, 0, 1) * halo, np.float32)


@lru_cache(maxsize=8)
def _outputs(view: View) -> Values:
    """Both attributes come from one pass."""
    feed = {"portrait": portrait(view.pixels, view.cell)[None]}
    return np.asarray(network("embedding").run(None, feed)[0], np.float32)


# Trained to tell the kinds of blood cell apart under any stain, and to see nothing else.
LINEAGE = Attribute("lineage", KIND, lambda view: _outputs(view)[:, :KIND], portable=True)

# All that the network sees, from which an atlas picks what parts its own classes.
EMBEDDING = Attribute("embedding", FEATURES, lambda view: _outputs(view)[:, KIND:], "projected")
