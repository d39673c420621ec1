"""TopFormer (Zhang et al., 2022): a transformer over the pooled stages of a small MobileNet."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from training.architectures.layers import PublishedNetwork, conv

_STEM, _KEY, _VALUE, _DEPTH = 16, 16, 32, 4
# Each stage's blocks, as (kernel, expansion). The first of each halves the picture.
_BLOCKS = (((3, 4), (3, 3)), ((5, 3), (5, 3)), ((3, 3), (3, 3)), ((5, 6), (5, 6), (3, 6)))


@dataclass(frozen=True)
class Size:
    stages: tuple[int, int, int, int]
    deepest_blocks: int
    heads: int
    decoder: int
    depthwise_head: bool = False


TINY = Size((16, 32, 64, 96), deepest_blocks=2, heads=4, decoder=128, depthwise_head=True)
SMALL = Size((24, 48, 96, 128), deepest_blocks=3, heads=6, decoder=192)
BASE = Size((32, 64, 128, 160), deepest_blocks=3, heads=8, decoder=256)


def _linear(inputs: int, outputs: int) -> nn.Sequential:
    return conv(inputs, outputs, activation=nn.Identity)


def _resized(features: Tensor, like: Tensor) -> Tensor:
    return F.interpolate(features, like.shape[2:], mode="bilinear")


class _InvertedResidual(nn.Module):
    def __init__(self, inputs: int, outputs: int, kernel: int, expansion: int, stride: int) -> None:
        super().__init__()
        wide = inputs * expansion
        self.adds_input = stride == 1
        self.layers = nn.Sequential(
            conv(inputs, wide) if expansion > 1 else nn.Identity(),
            conv(wide, wide, kernel, stride, groups=wide),
            _linear(wide, outputs),
        )

    def forward(self, features: Tensor) -> Tensor:
        return features + self.layers(features) if self.adds_input else self.layers(features)


class _TransformerBlock(nn.Module):
    def __init__(self, channels: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.project = _linear(channels, heads * (2 * _KEY + _VALUE))
        self.gather = nn.Sequential(nn.ReLU6(), _linear(heads * _VALUE, channels))
        wide = 2 * channels
        self.feed_forward = nn.Sequential(
            _linear(channels, wide),
            nn.Conv2d(wide, wide, 3, padding=1, groups=wide),
            nn.ReLU6(),
            _linear(wide, channels),
        )

    def forward(self, tokens: Tensor) -> Tensor:
        by_head = self.project(tokens).flatten(2).unflatten(1, (self.heads, -1))
        query, key, value = by_head.split([_KEY, _KEY, _VALUE], 2)
        attended = value @ (query.mT @ key).softmax(-1).mT
        tokens = tokens + self.gather(attended.flatten(1, 2).unflatten(2, tokens.shape[2:]))
        return tokens + self.feed_forward(tokens)


class _Injection(nn.Module):
    """Gates one stage's features by the transformer's view of the whole, and adds that view."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.local = _linear(inputs, outputs)
        self.gate = conv(inputs, outputs, activation=nn.Hardsigmoid)
        self.meaning = _linear(inputs, outputs)

    def forward(self, stage: Tensor, whole: Tensor) -> Tensor:
        gate, meaning = _resized(self.gate(whole), stage), _resized(self.meaning(whole), stage)
        return self.local(stage) * gate + meaning


class TopFormer(PublishedNetwork):
    def __init__(self, size: Size) -> None:
        super().__init__(nn.Conv2d(size.decoder, 1, 1), deepest_channels=sum(size.stages))
        self.stage_channels = size.stages
        self.stem = nn.Sequential(conv(3, _STEM, 3, 2), _InvertedResidual(_STEM, _STEM, 3, 1, 1))
        self.encoder = nn.ModuleList()
        inputs, counts = _STEM, (2, 2, 2, size.deepest_blocks)
        for outputs, (first, *others), count in zip(size.stages, _BLOCKS, counts, strict=True):
            halving = _InvertedResidual(inputs, outputs, *first, stride=2)
            rest = (_InvertedResidual(outputs, outputs, *each, 1) for each in others[: count - 1])
            self.encoder.append(nn.Sequential(halving, *rest))
            inputs = outputs
        self.transformer = nn.Sequential(
            *(_TransformerBlock(sum(size.stages), size.heads) for _ in range(_DEPTH))
        )
        self.injections = nn.ModuleList(_Injection(each, size.decoder) for each in size.stages[1:])
        self.head = conv(
            size.decoder, size.decoder, groups=size.decoder if size.depthwise_head else 1
        )

    def features(self, picture: Tensor) -> tuple[Tensor, Tensor]:
        stages, features = [], self.stem(picture)
        for stage in self.encoder:
            features = stage(features)
            stages.append(features)
        pooled = torch.cat([F.avg_pool2d(each, 8 >> i) for i, each in enumerate(stages)], 1)
        # Tokens are at stride 64. The padding keeps the last row or column of an odd side.
        whole = self.transformer(F.avg_pool2d(F.pad(pooled, (0, 1, 0, 1), "replicate"), 2))
        views = whole.split(self.stage_channels, 1)
        fine, *coarser = (
            inject(stage, view)
            for inject, stage, view in zip(self.injections, stages[1:], views[1:], strict=True)
        )
        return self.head(sum((_resized(each, fine) for each in coarser), fine)), whole
