"""MobileNetV3-Small with one output for each grade."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from training.backbones import SMALL, Normalise, mobilenet


class GraderNetwork(nn.Module):
    temperature: Tensor

    def __init__(self, grades: Sequence[int], pretrained: bool = False) -> None:
        super().__init__()
        self.grades = list(grades)
        self.normalise = Normalise()
        self.backbone = mobilenet(SMALL, pretrained)
        self.head = nn.Sequential(
            nn.Dropout(0.3), nn.Linear(self.backbone.head_hidden_size, len(grades))
        )
        self.register_buffer("temperature", torch.ones(1))

    def forward(self, rgb: Tensor) -> Tensor:
        logits: Tensor = self.head(self.backbone(self.normalise(rgb)))
        return logits.float() / self.temperature
