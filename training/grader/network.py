"""MobileNetV3-Small with one output for each grade."""

from collections.abc import Sequence
from enum import IntEnum
from typing import Self

import torch
from torch import Tensor, nn

from solewatch.clinical.grades import DEEP
from training.backbones import SMALL, Normalise, mobilenet

_STAGE_CHANNELS = (16, 24, 40, 48, 96, 576)
_GANGRENE = 4
# Missing a severe wound costs more than a false alarm.
_SEVERE_WEIGHT = 4
# The segmenter outlines nearly all necrosis, so in a frame with no wound, black is mostly clothing.
_BLACKENED_WEIGHT = 0.25


class Frame(IntEnum):
    """Whole frames have classes of their own, or dark backgrounds would blur the wounds' grades."""

    INTACT = -1
    BLACKENED = -2


class GraderNetwork(nn.Module):
    """Reads the mean and spread of every stage, since a grade lies in colour and texture."""

    temperature: Tensor
    votes: Tensor

    def __init__(self, grades: Sequence[int], pretrained: bool = False) -> None:
        super().__init__()
        self.grades = list(grades)
        self.classes = [*grades, *Frame]
        self.normalise = Normalise()
        source = mobilenet(SMALL, pretrained)
        stem = nn.Sequential(source.conv_stem, source.bn1, source.blocks[0])
        self.backbone = nn.ModuleList([stem, *source.blocks[1:]])
        features = 2 * sum(_STAGE_CHANNELS[:-1]) + _STAGE_CHANNELS[-1]
        self.standardise = nn.BatchNorm1d(features, affine=False)
        self.dropout = nn.Dropout(0.3)
        self.head = nn.Linear(features, len(self.classes))
        nn.init.zeros_(self.head.weight)
        self.register_buffer("temperature", torch.ones(1))
        self.register_buffer("votes", _votes(self.grades))

    def train(self, mode: bool = True) -> Self:
        """A few hundred crops would give the backbone worse statistics than ImageNet did."""
        super().train(mode)
        for layer in self.backbone.modules():
            if isinstance(layer, nn.BatchNorm2d):
                layer.eval()
        return self

    def forward(self, rgb: Tensor) -> Tensor:
        """One logit for each of `grades`."""
        return (self.classify(rgb).softmax(1) @ self.votes + 1e-9).log() / self.temperature

    def classify(self, rgb: Tensor) -> Tensor:
        """One logit for each of `classes`."""
        pooled, features = [], self.normalise(rgb)
        for stage in self.backbone:
            features = stage(features)
            mean = features.float().mean((2, 3), keepdim=True)
            pooled += [mean, ((features - mean).square().mean((2, 3), keepdim=True) + 1e-5).sqrt()]
        summary = self.standardise(torch.cat(pooled[:-1], 1).flatten(1))
        logits: Tensor = self.head(self.dropout(summary))
        return logits.float()


def _votes(grades: list[int]) -> Tensor:
    """How much each class counts towards each grade."""
    own = torch.diag(torch.tensor([_SEVERE_WEIGHT if grade >= DEEP else 1.0 for grade in grades]))
    black = min(grades, key=lambda grade: (abs(grade - _GANGRENE), -grade))
    frames = [
        [float(grade == 0) for grade in grades],
        [_BLACKENED_WEIGHT * (grade == black) for grade in grades],
    ]
    return torch.cat([own, torch.tensor(frames)])
