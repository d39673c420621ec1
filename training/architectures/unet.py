"""U-Net (Ronneberger et al., 2015), with padding and batch normalisation."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from training.architectures.layers import PublishedNetwork, conv

_CHANNELS = (64, 128, 256, 512, 1024)


def _two_convolutions(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(conv(inputs, outputs, 3), conv(outputs, outputs, 3))


class UNet(PublishedNetwork):
    def __init__(self) -> None:
        super().__init__(nn.Conv2d(_CHANNELS[0], 1, 1), deepest_channels=_CHANNELS[-1])
        down, up = pairwise((3, *_CHANNELS)), list(pairwise(_CHANNELS[::-1]))
        self.encoder = nn.ModuleList(_two_convolutions(*step) for step in down)
        self.enlarge = nn.ModuleList(nn.ConvTranspose2d(*step, 2, 2) for step in up)
        self.decoder = nn.ModuleList(_two_convolutions(*step) for step in up)

    def features(self, picture: Tensor) -> tuple[Tensor, Tensor]:
        stages = [self.encoder[0](picture)]
        for stage in self.encoder[1:]:
            stages.append(stage(F.max_pool2d(stages[-1], 2)))
        features = stages[-1]
        for enlarge, mix, skipped in zip(self.enlarge, self.decoder, stages[-2::-1], strict=True):
            features = mix(torch.cat([skipped, enlarge(features)], 1))
        return features, stages[-1]
