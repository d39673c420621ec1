"""AWSA's network: STDC1 (Fan et al., 2021) with coordinate attention (Hou et al., 2021)."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from training.architectures.layers import PublishedNetwork, conv
from training.backbones import spatial_mean

_CONTEXT, _FUSED = 128, 256


class _DenseConcatenation(nn.Module):
    """Four ever narrower convolutions in a row, all of whose outputs are kept."""

    def __init__(self, inputs: int, outputs: int, halves: bool) -> None:
        super().__init__()
        half, quarter, eighth = outputs // 2, outputs // 4, outputs // 8
        self.first = conv(inputs, half)
        self.shrink_first = nn.AvgPool2d(3, 2, 1) if halves else nn.Identity()
        self.shrink_rest = (
            conv(half, half, 3, 2, groups=half, activation=nn.Identity) if halves else nn.Identity()
        )
        self.rest = nn.ModuleList(
            [conv(half, quarter, 3), conv(quarter, eighth, 3), conv(eighth, eighth, 3)]
        )

    def forward(self, features: Tensor) -> Tensor:
        features = self.first(features)
        kept = [self.shrink_first(features)]
        features = self.shrink_rest(features)
        for layer in self.rest:
            features = layer(features)
            kept.append(features)
        return torch.cat(kept, 1)


def _stage(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(
        _DenseConcatenation(inputs, outputs, halves=True),
        _DenseConcatenation(outputs, outputs, halves=False),
    )


class _AttentionRefinement(nn.Module):
    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.narrow = conv(inputs, _CONTEXT, 3)
        self.gate = conv(_CONTEXT, _CONTEXT, activation=nn.Sigmoid)

    def forward(self, features: Tensor) -> Tensor:
        features = self.narrow(features)
        return features * self.gate(spatial_mean(features))


class _CoordinateAttention(nn.Module):
    """Weighs each channel once by row and once by column."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        hidden = max(8, channels // 32)
        self.squeeze = conv(channels, hidden, activation=nn.Hardswish)
        self.by_row = nn.Conv2d(hidden, channels, 1)
        self.by_column = nn.Conv2d(hidden, channels, 1)

    def forward(self, features: Tensor) -> Tensor:
        height = features.shape[2]
        lines = self.squeeze(torch.cat([features.mean(3), features.mean(2)], 2)[..., None])
        rows = self.by_row(lines[:, :, :height]).sigmoid()
        columns = self.by_column(lines[:, :, height:]).sigmoid()
        return features * rows * columns.transpose(2, 3)


class _FeatureFusion(nn.Module):
    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.mix = conv(inputs, _FUSED)
        self.gate = nn.Sequential(
            nn.Conv2d(_FUSED, _FUSED // 4, 1, bias=False),
            nn.ReLU(),
            nn.Conv2d(_FUSED // 4, _FUSED, 1, bias=False),
            nn.Sigmoid(),
        )

    def forward(self, features: Tensor) -> Tensor:
        features = self.mix(features)
        return features * (1 + self.gate(spatial_mean(features)))


class Stdc(PublishedNetwork):
    def __init__(self) -> None:
        super().__init__(nn.Conv2d(_FUSED, 1, 1), deepest_channels=1024)
        stride_8 = nn.Sequential(conv(3, 32, 3, 2), conv(32, 64, 3, 2), _stage(64, 256))
        self.encoder = nn.ModuleList([stride_8, _stage(256, 512), _stage(512, 1024)])
        self.overview = conv(1024, _CONTEXT)
        self.refine = nn.ModuleList([_AttentionRefinement(1024), _AttentionRefinement(512)])
        self.smooth = nn.ModuleList(conv(_CONTEXT, _CONTEXT, 3) for _ in range(2))
        self.fuse = nn.Sequential(
            _CoordinateAttention(256 + _CONTEXT),
            _FeatureFusion(256 + _CONTEXT),
            _CoordinateAttention(_FUSED),
            conv(_FUSED, _FUSED, 3),
        )
        # Detail guidance: learning the outline's edge makes the stride-8 stage keep fine detail.
        self.training_only = nn.Sequential(conv(256, 64, 3), nn.Conv2d(64, 1, 1))

    def features(self, picture: Tensor) -> tuple[Tensor, ...]:
        fine = self.encoder[0](picture)
        middle = self.encoder[1](fine)
        deepest = self.encoder[2](middle)
        context = self.overview(spatial_mean(deepest))
        for stage, refine, smooth in zip((deepest, middle), self.refine, self.smooth, strict=True):
            context = smooth(F.interpolate(refine(stage) + context, scale_factor=2))
        edges = [self.training_only(fine).float()] if self.training else []
        return self.fuse(torch.cat([fine, context], 1)), deepest, *edges
