"""Model-labels the limb in each photo, since no set of photos has such masks.

A linear probe of the backbone's patches learns from the skin around outlined wounds, and from
ground that no skin could be taken for. GrabCut then moves its edge to the photo's own.
"""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from rich.progress import track
from sklearn.linear_model import LogisticRegression

from solewatch.analysis import second_look
from solewatch.analysis.networks import Network
from training import augment
from training.photos import Pixels, Pool
from training.second_look.labels import CLOSE_UPS, Case, Label

_SEED_PHOTOS = 400
_SEEDS_PER_PHOTO = 16
_SURE = 0.9


def path_of(folder: Path, case: Case) -> Path:
    return folder / f"{case.source.replace('/', '-')}-{case.photo.path.stem}.png"


def read(folder: Path, case: Case, size: tuple[int, int]) -> Pixels:
    return cv2.resize(cv2.imread(str(path_of(folder, case)), cv2.IMREAD_GRAYSCALE), size)


def label(backbone: Network, cases: Sequence[Case], folder: Path) -> None:
    """Writes the masks that `folder` lacks."""
    missing = [case for case in cases if not path_of(folder, case).exists()]
    if not missing:
        return
    folder.mkdir(parents=True, exist_ok=True)
    probe = _fit_probe(backbone, cases)
    for case in track(missing, "limbs", transient=True):
        rgb, wound = _small(case)
        if case.label == Label.NO_FOOT:
            limb = np.zeros_like(wound)
        elif case.source in (Pool.INTACT_SKIN, CLOSE_UPS):
            limb = np.full_like(wound, 255)
        else:
            patches = backbone(rgb[None])[1]
            chance = probe.predict_proba(np.concatenate(patches))[:, 1].reshape(patches.shape[:2])
            limb = _snapped(rgb, np.maximum(cv2.resize(chance, wound.shape[::-1]), wound / 255))
        cv2.imwrite(str(path_of(folder, case)), limb)


def _small(case: Case) -> tuple[Pixels, Pixels]:
    rgb = second_look.view(case.photo.rgb, second_look.FRAME_PX)
    return rgb, cv2.resize(case.photo.mask, rgb.shape[1::-1])


def _fit_probe(backbone: Network, cases: Sequence[Case]) -> LogisticRegression:
    rng = np.random.default_rng(0)
    features, on_limb = [], []
    for index in rng.permutation(len(cases))[:_SEED_PHOTOS]:
        rgb, wound = _small(cases[index])
        patches = backbone(rgb[None])[1]
        for kind, seeds in enumerate(_seeds(cases[index].label, rgb, wound)):
            share = cv2.resize(
                np.float32(seeds), patches.shape[1::-1], interpolation=cv2.INTER_AREA
            )
            chosen = rng.permutation(patches[share > _SURE])[:_SEEDS_PER_PHOTO]
            features.extend(chosen)
            on_limb.extend([kind] * len(chosen))
    return LogisticRegression(C=0.001, class_weight="balanced", max_iter=300).fit(features, on_limb)


def _seeds(shown: Label, rgb: Pixels, wound: Pixels) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Pixels that are surely ground, and those that are surely limb."""
    if shown == Label.NO_FOOT:
        return np.ones_like(wound, bool), np.zeros_like(wound, bool)
    red, _, blue = cv2.split(cv2.blur(rgb, (5, 5)))
    skin = augment.skin_coloured(rgb) & (red > 1.2 * blue)
    height, width = wound.shape
    middle = np.zeros_like(skin)
    middle[height // 4 : -height // 4, width // 4 : -width // 4] = True
    near = cv2.dilate(wound, np.ones((41, 41), np.uint8)) > 127
    ground = ~near & ~middle & ((red < 1.08 * blue) | (red < 25))
    return ground, (wound > 127) | (skin & (near if near.any() else middle))


def _snapped(rgb: Pixels, chance: NDArray[np.float64]) -> Pixels:
    steps = np.digitize(chance, [1 - _SURE, 0.5, _SURE])
    marks = np.uint8([cv2.GC_BGD, cv2.GC_PR_BGD, cv2.GC_PR_FGD, cv2.GC_FGD])[steps]
    if 0.02 < np.mean(chance > 0.5) < 0.98:  # GrabCut needs samples of both
        cv2.grabCut(rgb, marks, None, None, None, 1, cv2.GC_INIT_WITH_MASK)
    return cv2.medianBlur(255 * np.isin(marks, (cv2.GC_FGD, cv2.GC_PR_FGD)).astype(np.uint8), 5)
