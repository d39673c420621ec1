"""Fits the segmenter."""

from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional as F

from training import photos
from training.architectures import registry
from training.architectures.layers import upsample
from training.loop import Schedule, as_batch, fit
from training.photos import LabelledPhoto
from training.segmenter.samples import CROP_PX, Samples

# Batches of crops, as (count, side). The wide ones teach the context that a survey has.
_CLOSE_BATCH, _WIDE_BATCH = (16, CROP_PX), (6, 320)


def train(network: nn.Module, data: Path, checkpoint: Path, steps: int) -> nn.Module:
    samples = Samples(data)
    tuning = photos.load(data, "fuseg", "tune")

    def batch_loss(network: nn.Module, rng: Generator) -> Tensor:
        count, side = _WIDE_BATCH if rng.random() < 0.2 else _CLOSE_BATCH
        rgb, masks, skin = map(
            as_batch, zip(*(samples.draw(rng, side) for _ in range(count)), strict=True)
        )
        return loss(network, rgb, masks[:, None] / 255, skin.float())

    def describe(network: nn.Module) -> str:
        return f"survey Dice {np.mean([_survey_dice(network, photo) for photo in tuning]):.4f}"

    schedule = Schedule(steps, registry.learning_rate(network))
    return fit(network, batch_loss, schedule, checkpoint, describe)


def loss(network: nn.Module, rgb: Tensor, truth: Tensor, skin: Tensor) -> Tensor:
    wound_logits, skin_logits, *edge_logits = network(rgb)
    total = _outline_loss(_full_size(wound_logits, truth), truth)
    total += 0.1 * F.binary_cross_entropy_with_logits(skin_logits, skin)
    return sum((_detail_loss(_full_size(each, truth), truth) for each in edge_logits), total)


def _full_size(logits: Tensor, truth: Tensor) -> Tensor:
    return F.interpolate(logits, truth.shape[2:], mode="bilinear")


def _outline_loss(logits: Tensor, truth: Tensor) -> Tensor:
    """Cross-entropy that stresses the wound's edge, plus each crop's own Dice.

    Dice pooled over the batch would let the large wounds drown out the small ones.
    """
    near_edge = (upsample(F.avg_pool2d(truth, 8, 4, 2, count_include_pad=False), 4) - truth).abs()
    entropy = F.binary_cross_entropy_with_logits(logits, truth, weight=1 + 4 * near_edge)
    found = logits.sigmoid()
    overlap, total = (found * truth).sum((1, 2, 3)), (found + truth).sum((1, 2, 3))
    return entropy + 1 - ((2 * overlap + 20) / (total + 20)).mean()


def _detail_loss(logits: Tensor, truth: Tensor) -> Tensor:
    """STDC's detail guidance: cross-entropy and Dice against `edges`."""
    edge, found = edges(truth), logits.sigmoid()
    overlap, total = (found * edge).sum((1, 2, 3)), (found + edge).sum((1, 2, 3))
    dice = ((2 * overlap + 1) / (total + 1)).mean()
    return F.binary_cross_entropy_with_logits(logits, edge) + 1 - dice


def edges(truth: Tensor) -> Tensor:
    """The masks' Laplacian at strides 1, 2 and 4, each cut at 0.1, blended and cut again."""
    inside = (truth > 0.5).float()
    # On a 0/1 mask, the Laplacian is positive just where a wound pixel has a neighbour outside.
    rim = inside * F.max_pool2d(1 - inside, 3, 1, 1)
    blend = torch.zeros_like(rim)
    for stride, weight in ((1, 0.6), (2, 0.3), (4, 0.1)):
        blend += weight * F.interpolate(rim[..., ::stride, ::stride], scale_factor=stride)
    return (blend > 0.1).float()


def _survey_dice(network: nn.Module, photo: LabelledPhoto) -> float:
    """A quick sign of progress. Reported scores come from `training.scoring`."""
    height, width = photo.mask.shape
    size = [32 * round(12 * side / max(height, width)) for side in (width, height)]
    logits, _ = network(as_batch([cv2.resize(photo.rgb, size, interpolation=cv2.INTER_AREA)]))
    found = cv2.resize(logits[0, 0].cpu().numpy(), (width, height)) > 0
    truth = photo.mask > 0
    return float((2 * (found & truth).sum() + 1e-6) / (found.sum() + truth.sum() + 1e-6))
