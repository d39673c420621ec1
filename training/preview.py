"""The small network that a phone runs on its camera's frames, to help aim the photo."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from torch import Tensor, nn

from solewatch.analysis import networks
from solewatch.analysis.networks import Network, Window
from solewatch.workflows.preview_model import SIDE_PX, THRESHOLD
from training import photos
from training.architectures import registry
from training.architectures.layers import upsample
from training.architectures.registry import Architecture
from training.photos import LabelledPhoto, Pixels, Pool, Split
from training.scoring import outlines
from training.scoring.figures import Figure, dice, figure, overlap
from training.segmenter import train as segmenter
from training.weights import write_fixed_onnx

STEPS = 3000

_NO_WOUND = {
    Pool.INTACT_FEET: "intact feet",
    Pool.INTACT_SKIN: "intact skin",
    Pool.OBJECTS: "objects",
}


class _Preview(nn.Module):
    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, rgb: Tensor) -> Tensor:
        """The chance that skin is in view, times each pixel's chance of being wound."""
        wound, skin = self.network(rgb)
        return upsample(wound, 4).sigmoid().squeeze(1) * skin.sigmoid()


def train(data: Path, checkpoint: Path, steps: int = STEPS) -> None:
    network = registry.build(Architecture.SOLEWATCH_SMALL, pretrained=True)
    segmenter.train(network, data, checkpoint, steps)


def write(checkpoint: Path, path: Path) -> None:
    write_fixed_onnx(_Preview(registry.from_checkpoint(checkpoint)), path, SIDE_PX, "wound")


def score(path: Path, data: Path, split: Split) -> Iterator[Figure]:
    network = networks.load(path)
    wounded = [photo for photo in photos.load(data, Pool.WOUNDS, split) if photo.mask.any()]
    crops = {photo: _overlap(network, photo, wound_centred(photo.mask)) for photo in wounded}

    def mean_dice(name: str, members: list[LabelledPhoto]) -> Figure:
        scores = [dice(crops[photo]) for photo in members]
        return figure(f"Preview Dice, {name}", scores, groups=photos.groups_of(members))

    groups = photos.groups_of(wounded)
    yield mean_dice("wound-centred crops", wounded)
    yield figure("Preview Dice, pooled", list(crops.values()), dice, groups)
    missed = [not both for both, _, _ in crops.values()]
    yield figure("Preview crops with the wound missed", missed, np.sum, groups)
    frames = [dice(_overlap(network, photo, _centre_square(photo.rgb))) for photo in wounded]
    yield figure("Preview Dice, whole frames", frames, groups=groups)
    for band, members in outlines.bands(wounded).items():
        yield mean_dice(band, members)
    for pool, name in _NO_WOUND.items():
        unwounded = photos.load(data, pool, split)
        hits = [mark(network, photo.rgb, _centre_square(photo.rgb)).any() for photo in unwounded]
        yield figure(f"Preview marks {name}", hits, groups=photos.groups_of(unwounded))


def wound_centred(mask: Pixels) -> Window:
    """The close view that the analysis would take of the largest labelled wound."""
    _, _, boxes, _ = cv2.connectedComponentsWithStats(mask)
    largest = max(boxes[1:], key=lambda box: box[cv2.CC_STAT_AREA])
    return Window(*map(int, largest[:4])).widened(2, Window.whole(mask))


def mark(network: Network, rgb: Pixels, window: Window) -> NDArray[np.bool_]:
    return network(_frame(rgb, window)[None])[0][0] > THRESHOLD


def _overlap(network: Network, photo: LabelledPhoto, window: Window) -> tuple[int, int, int]:
    return overlap(mark(network, photo.rgb, window), _frame(photo.mask, window) > 127)


def _centre_square(rgb: Pixels) -> Window:
    height, width = rgb.shape[:2]
    side = min(height, width)
    return Window((width - side) // 2, (height - side) // 2, side, side)


def _frame(picture: Pixels, window: Window) -> Pixels:
    # OpenCV's area averaging enlarges in blocks, which no camera's frame has.
    method = cv2.INTER_AREA if window.span > SIDE_PX else cv2.INTER_LINEAR
    return cv2.resize(picture[window.slices], (SIDE_PX, SIDE_PX), interpolation=method)
