"""Fits the grader."""

from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from training.grader.labels import GradedCrop
from training.grader.network import GraderNetwork
from training.grader.samples import Samples
from training.loop import Schedule, as_batch, fit

_BATCH = 32
_SMOOTHING = 0.05


def train(
    network: GraderNetwork, data: Path, crops: list[GradedCrop], checkpoint: Path, steps: int
) -> GraderNetwork:
    samples = Samples(data, crops)

    def batch_loss(network: GraderNetwork, rng: Generator) -> Tensor:
        views, labels = zip(*(samples.draw(rng) for _ in range(_BATCH)), strict=True)
        # The highest grade means "or worse".
        top = max(network.grades)
        allowed = as_batch([np.isin(network.classes, np.minimum(it, top)) for it in labels])
        known = allowed.any(1)  # not so for an ungraded wound, if the labels skip its grades
        log_chances = network.classify(as_batch(views)).log_softmax(1)[known]
        log_allowed = log_chances.masked_fill(~allowed[known], -torch.inf).logsumexp(1)
        return -(log_allowed.mean() + _SMOOTHING * log_chances.mean())

    return fit(network, batch_loss, Schedule(steps, 1e-3, backbone_share=0.08), checkpoint)
