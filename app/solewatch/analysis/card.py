"""The C-shaped card, whose tiles go round a wound and show the shape of the skin.

Every tile is the same square, and the fit does not need to know where on the card it is. So the
paper may crease between tiles, and a card may be cut up to go round a large wound. Lengths are in
sides of a plain marker, so that one setting sizes both.
"""

import numpy as np

from solewatch.analysis.polygons import Floats

# It looks the same from every side, which no ArUco code does, so neither passes for the other.
TILE = np.pad(np.indices((3, 3)).sum(axis=0) % 2 == 0, 1)
TILE_SIDE = 0.5
TILE_PITCH = 0.65
TILE_EDGE = 0.1  # of white paper
MIN_TILES = 3
# Tiles along the back of each size of card.
SMALL, LARGE = 4, 5


def tile_centres(size: int) -> Floats:
    """From the middle of the card. It opens towards +x."""
    steps = np.arange(size) - (size - 1) / 2
    last = steps[-1]
    ring = [(x, y) for y in steps for x in steps if abs(y) == last or x == -last]
    return np.array(ring, np.float64) * np.float64(TILE_PITCH)


TILE_COUNTS = tuple(len(tile_centres(size)) for size in (SMALL, LARGE))


def width(size: int) -> float:
    return (size - 1) * TILE_PITCH + TILE_SIDE + 2 * TILE_EDGE


def opening(size: int) -> float:
    return width(size) - 2 * (TILE_SIDE + 2 * TILE_EDGE)
