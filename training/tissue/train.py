"""Fits the tissue mapper."""

from pathlib import Path

import numpy as np
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional as F

from solewatch.analysis.networks import Window
from solewatch.analysis.tissue import VIEW_PX, Kind
from training import augment, photos
from training.architectures.layers import upsample
from training.loop import Schedule, as_batch, fit
from training.photos import LabelledPhoto, Pixels, Pool
from training.tissue.network import TissueMapper

_BATCH = 12


def train(network: TissueMapper, data: Path, checkpoint: Path, steps: int) -> TissueMapper:
    training, tuning = (photos.load(data, Pool.TISSUE, split) for split in ("train", "tune"))

    def batch_loss(network: TissueMapper, rng: Generator) -> Tensor:
        drawn = (_draw(rng, training[i]) for i in rng.integers(len(training), size=_BATCH))
        rgb, planes = map(as_batch, zip(*drawn, strict=True))
        named = planes.permute(0, 3, 1, 2) / 255
        truth = F.pad(named, (0, 0, 0, 0, 1, 0))
        truth[:, Kind.OTHER] = (1 - named.sum(1)).clamp(min=0)
        logits = upsample(network(rgb), 4)
        found = logits.softmax(1)
        dice = (2 * (found * truth).sum((0, 2, 3)) + 1) / ((found + truth).sum((0, 2, 3)) + 1)
        return F.cross_entropy(logits, truth) + 1 - dice[1:].mean()

    def describe(network: TissueMapper) -> str:
        overlap, total = np.zeros(len(Kind)), np.zeros(len(Kind))
        for photo in tuning:
            logits = network(as_batch([Window.whole(photo.rgb).view(photo.rgb, VIEW_PX)]))
            found = (
                F.interpolate(logits, photo.mask.shape, mode="bilinear")[0].argmax(0).cpu().numpy()
            )
            overlap += np.bincount(found[found == photo.mask], minlength=len(Kind))
            total += np.bincount(np.append(found, photo.mask), minlength=len(Kind))
        return " ".join(f"{k.name.lower()} {2 * overlap[k] / total[k]:.3f}" for k in Kind)

    return fit(network, batch_loss, Schedule(steps, 1e-3), checkpoint, describe)


def _draw(rng: Generator, photo: LabelledPhoto) -> tuple[Pixels, Pixels]:
    """A crop, and a 0-255 plane for each kind but `OTHER`: class ids cannot be interpolated."""
    height, width = photo.mask.shape
    planes = 255 * np.dstack([photo.mask == kind for kind in list(Kind)[1:]]).astype(np.uint8)
    centre = (width * rng.uniform(0.38, 0.62), height * rng.uniform(0.38, 0.62))
    span = max(height, width) * augment.log_uniform(rng, 0.45, 1.2)
    rgb, planes = augment.view(rng, photo.rgb, planes, centre, span, VIEW_PX)
    rgb = augment.relight_gently(rng, rgb, planes[..., :2].max(axis=2))
    return augment.degrade(rng, rgb), planes
