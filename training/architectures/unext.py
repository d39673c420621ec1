"""UNeXt (Valanarasu and Patel, 2022): a narrow U-Net whose deepest stages are shifted MLPs."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from training.architectures.layers import PublishedNetwork, conv, upsample

SMALL = (8, 16, 32, 64, 128)
BASE = (16, 32, 128, 160, 256)

_REACH = 2


def _shifted(tokens: Tensor, axis: int) -> Tensor:
    """Moves five groups of channels by -2 to 2 places along one axis of N×H×W×C tokens."""
    padded = F.pad(tokens, (0, 0) * (3 - axis) + (_REACH, _REACH))
    groups = padded.chunk(2 * _REACH + 1, 3)
    return torch.cat([each.narrow(axis, i, tokens.shape[axis]) for i, each in enumerate(groups)], 3)


class _ShiftedMlp(nn.Module):
    def __init__(self, channels: int, embeds: bool) -> None:
        super().__init__()
        self.embedded = nn.LayerNorm(channels) if embeds else nn.Identity()
        self.before, self.after = nn.LayerNorm(channels), nn.LayerNorm(channels)
        self.down, self.across = nn.Linear(channels, channels), nn.Linear(channels, channels)
        self.position = nn.Conv2d(channels, channels, 3, padding=1, groups=channels)

    def forward(self, features: Tensor) -> Tensor:
        tokens = self.embedded(features.permute(0, 2, 3, 1))
        mixed = self.down(_shifted(self.before(tokens), 1))
        mixed = F.gelu(self.position(mixed.permute(0, 3, 1, 2))).permute(0, 2, 3, 1)
        return self.after(tokens + self.across(_shifted(mixed, 2))).permute(0, 3, 1, 2)


class UNeXt(PublishedNetwork):
    def __init__(self, channels: tuple[int, ...]) -> None:
        super().__init__(nn.Conv2d(channels[0], 1, 1), deepest_channels=channels[-1])
        steps = list(pairwise((3, *channels)))
        self.encoder = nn.ModuleList(
            [nn.Sequential(conv(*step, 3), nn.MaxPool2d(2)) for step in steps[:3]]
            + [
                nn.Sequential(nn.Conv2d(*step, 3, 2, 1), _ShiftedMlp(step[1], embeds=True))
                for step in steps[3:]
            ]
        )
        self.narrow = nn.ModuleList(
            conv(*step, 3, activation=nn.Identity) for step in pairwise(channels[::-1])
        )
        self.mix = nn.ModuleList(
            [_ShiftedMlp(channels[level], embeds=False) for level in (3, 2)] + [nn.Identity()] * 2
        )
        self.last = nn.Conv2d(channels[0], channels[0], 3, padding=1)

    def features(self, picture: Tensor) -> tuple[Tensor, Tensor]:
        stages, features = [], picture
        for stage in self.encoder:
            features = stage(features)
            stages.append(features)
        for narrow, mix, skipped in zip(self.narrow, self.mix, stages[-2::-1], strict=True):
            features = mix(upsample(narrow(features), 2).relu() + skipped)
        return upsample(self.last(features), 2).relu(), stages[-1]
