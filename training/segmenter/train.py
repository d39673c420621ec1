"""Fits the segmenter."""

from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional as F

from training import photos
from training.loop import Schedule, as_batch, fit
from training.photos import LabelledPhoto
from training.segmenter.network import Segmenter, upsample
from training.segmenter.samples import CROP_PX, Samples

# Batches of crops, as (count, side). The wide ones teach the context that a survey has.
_CLOSE_BATCH, _WIDE_BATCH = (16, CROP_PX), (6, 320)


def train(network: Segmenter, data: Path, checkpoint: Path, steps: int) -> Segmenter:
    samples = Samples(data)
    tuning = photos.load(data, "fuseg", "tune")

    def batch_loss(network: Segmenter, rng: Generator) -> Tensor:
        count, side = _WIDE_BATCH if rng.random() < 0.2 else _CLOSE_BATCH
        rgb, masks, skin = map(
            as_batch, zip(*(samples.draw(rng, side) for _ in range(count)), strict=True)
        )
        wound_logits, skin_logits = network(rgb)
        skin_loss = F.binary_cross_entropy_with_logits(skin_logits, skin.float())
        return _outline_loss(upsample(wound_logits, 4), masks[:, None] / 255) + 0.1 * skin_loss

    def describe(network: Segmenter) -> str:
        return f"survey Dice {np.mean([_survey_dice(network, photo) for photo in tuning]):.4f}"

    return fit(network, batch_loss, Schedule(steps, 1e-3), checkpoint, describe)


def _outline_loss(logits: Tensor, truth: Tensor) -> Tensor:
    """Cross-entropy that stresses the wound's edge, plus each crop's own Dice.

    Dice pooled over the batch would let the large wounds drown out the small ones.
    """
    near_edge = (upsample(F.avg_pool2d(truth, 8, 4, 2, count_include_pad=False), 4) - truth).abs()
    entropy = F.binary_cross_entropy_with_logits(logits, truth, weight=1 + 4 * near_edge)
    found = logits.sigmoid()
    overlap, total = (found * truth).sum((1, 2, 3)), (found + truth).sum((1, 2, 3))
    return entropy + 1 - ((2 * overlap + 20) / (total + 20)).mean()


def _survey_dice(network: Segmenter, photo: LabelledPhoto) -> float:
    """A quick sign of progress. Reported scores come from `training.scoring`."""
    height, width = photo.mask.shape
    size = [32 * round(12 * side / max(height, width)) for side in (width, height)]
    logits, _ = network(as_batch([cv2.resize(photo.rgb, size, interpolation=cv2.INTER_AREA)]))
    found = cv2.resize(logits[0, 0].cpu().numpy(), (width, height)) > 0
    truth = photo.mask > 0
    return float((2 * (found & truth).sum() + 1e-6) / (found.sum() + truth.sum() + 1e-6))
