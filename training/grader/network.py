"""MobileNetV3-Small with one output for each grade."""

from collections.abc import Sequence
from typing import Self

import torch
from torch import Tensor, nn

from training.backbones import SMALL, Normalise, mobilenet

_STAGE_CHANNELS = (16, 24, 40, 48, 96, 576)


class GraderNetwork(nn.Module):
    """Reads the mean and spread of every stage, since a grade lies in colour and texture."""

    temperature: Tensor

    def __init__(self, grades: Sequence[int], pretrained: bool = False) -> None:
        super().__init__()
        self.grades = list(grades)
        self.normalise = Normalise()
        source = mobilenet(SMALL, pretrained)
        stem = nn.Sequential(source.conv_stem, source.bn1, source.blocks[0])
        self.backbone = nn.ModuleList([stem, *source.blocks[1:]])
        features = 2 * sum(_STAGE_CHANNELS[:-1]) + _STAGE_CHANNELS[-1]
        self.standardise = nn.BatchNorm1d(features, affine=False)
        self.dropout = nn.Dropout(0.3)
        self.head = nn.Linear(features, len(grades))
        nn.init.zeros_(self.head.weight)
        self.register_buffer("temperature", torch.ones(1))

    def train(self, mode: bool = True) -> Self:
        """A few hundred crops would give the backbone worse statistics than ImageNet did."""
        super().train(mode)
        for layer in self.backbone.modules():
            if isinstance(layer, nn.BatchNorm2d):
                layer.eval()
        return self

    def forward(self, rgb: Tensor) -> Tensor:
        pooled, features = [], self.normalise(rgb)
        for stage in self.backbone:
            features = stage(features)
            mean = features.float().mean((2, 3), keepdim=True)
            pooled += [mean, ((features - mean).square().mean((2, 3), keepdim=True) + 1e-5).sqrt()]
        summary = self.standardise(torch.cat(pooled[:-1], 1).flatten(1))
        logits: Tensor = self.head(self.dropout(summary))
        return logits.float() / self.temperature
