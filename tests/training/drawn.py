"""Draws small photos of a wounded foot, each unlike the others, with the grade in its colour."""

import cv2
import numpy as np
from PIL import Image

WIDTH, HEIGHT = 320, 240
BEDS = {1: (215, 45, 55), 2: (225, 200, 60), 3: (70, 150, 80), 4: (95, 40, 120), 5: (25, 20, 20)}


def foot(seed, grade=1):
    """The picture, and its wound's outline. Grade 0 has none."""
    rng = np.random.default_rng(seed)
    rgb = np.full((HEIGHT, WIDTH, 3), rng.uniform(60, 220) + rng.uniform(-20, 20, 3), np.float32)
    middle = (rng.uniform(0.4, 0.6, 2) * (WIDTH, HEIGHT)).astype(int)
    skin = np.array([220, 165, 135]) * rng.uniform(0.75, 1.05)
    cv2.ellipse(rgb, middle, (170, 105), rng.uniform(-30, 30), 0, 360, skin.tolist(), -1)
    axes = rng.integers(22, 40, 2)
    centre = middle + rng.integers(-35, 35, 2)
    outline = cv2.ellipse2Poly(centre.tolist(), axes.tolist(), int(rng.integers(180)), 0, 360, 15)
    if grade:
        cv2.fillPoly(rgb, [outline], BEDS[grade])
    rgb *= cv2.resize(rng.uniform(0.75, 1.1, (8, 8)), (WIDTH, HEIGHT))[..., None]
    rgb += rng.normal(0, 3, rgb.shape)
    return Image.fromarray(rgb.clip(0, 255).astype(np.uint8)), outline[:-1] if grade else None


def mask_of(outline):
    """True in the wound."""
    mask = np.zeros((HEIGHT, WIDTH), np.uint8)
    return cv2.fillPoly(mask, [] if outline is None else [outline], 1) > 0


def floor():
    """Grey tiles, and no foot."""
    rgb = np.random.default_rng(0).normal((150, 152, 160), 3, (HEIGHT, WIDTH, 3))
    for line in range(3):
        rgb[line::70], rgb[:, line::70] = 70, 70
    return Image.fromarray(rgb.astype(np.uint8))
