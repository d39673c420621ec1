"""Softens or sharpens a grader's probabilities until they match how often it is right."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray

from solewatch.analysis.grading import Grader
from training.grader.labels import GradedCrop
from training.grader.network import GraderNetwork

_CANDIDATES = np.geomspace(0.3, 4, 60)


@torch.no_grad()
def surprise(network: GraderNetwork, held_out: Sequence[GradedCrop]) -> NDArray[np.float64]:
    """The negative log-likelihood of the crops' grades at each candidate temperature."""
    network.temperature.fill_(1)
    grader = Grader(lambda batch: [network(torch.from_numpy(batch)).numpy()], network.grades)
    total = np.zeros(len(_CANDIDATES))
    for crop in held_out:
        chances = np.array(list(grader.grade(crop.photo.rgb).probabilities.values())).clip(1e-4)
        odds = chances ** (1 / _CANDIDATES[:, None])
        total -= np.log(odds[:, network.grades.index(crop.grade)] / odds.sum(axis=1))
    return total


def set_best(
    network: GraderNetwork, surprises: Sequence[NDArray[np.float64]], least: float = 0
) -> GraderNetwork:
    network.temperature.fill_(max(least, _CANDIDATES[np.sum(surprises, axis=0).argmin()]))
    return network
