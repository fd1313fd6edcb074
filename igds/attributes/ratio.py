"""The nucleus-to-cytoplasm ratio, as the nucleus's share of the cell so that it stays finite."""

import numpy as np

from igds.attributes.attribute import Attribute, Quantity, Values
from igds.attributes.view import View


def nuclear_share(view: View) -> float:
    return float(np.count_nonzero(view.nucleus) / np.count_nonzero(view.cell))


def _measure(view: View) -> Values:
    return np.array([[100 * nuclear_share(view)]], np.float32)


RATIO = Attribute("ratio", 1, _measure, quantities=(Quantity("nuclear share of the cell", "%"),))
