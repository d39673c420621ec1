"""ENet (Paszke et al., 2016): early downsampling, dilated bottlenecks and a small decoder."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from training.architectures.layers import PublishedNetwork, conv


class _PReLU(nn.PReLU):
    """The same function, written so that its gradient is quicker on a CPU."""

    def forward(self, input: Tensor) -> Tensor:
        if not self.training:
            return super().forward(input)
        change = (self.weight - 1).to(input.dtype).view(-1, 1, 1)
        return torch.addcmul(input, F.hardtanh(input, -math.inf, 0), change)


def _unpool(features: Tensor, places: Tensor) -> Tensor:
    """`max_unpool2d`, in operators that export for any size of picture."""
    enlarged = F.interpolate(features, scale_factor=2)
    height, width = enlarged.shape[2:]
    place = torch.arange(height * width, device=places.device).view(height, width)
    return enlarged * (F.interpolate(places.float(), scale_factor=2) == place.float())


def _square(channels: int, dilation: int = 1) -> nn.Module:
    return nn.Conv2d(channels, channels, 3, padding=dilation, dilation=dilation, bias=False)


def _asymmetric(channels: int) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(channels, channels, (5, 1), padding=(2, 0), bias=False),
        nn.Conv2d(channels, channels, (1, 5), padding=(0, 2), bias=False),
    )


def _branch(project: nn.Conv2d, middle: nn.Module, outputs: int, dropout: float) -> nn.Sequential:
    narrow = project.out_channels
    return nn.Sequential(
        *(project, nn.BatchNorm2d(narrow), _PReLU(narrow)),
        *(middle, nn.BatchNorm2d(narrow), _PReLU(narrow)),
        conv(narrow, outputs, activation=lambda: nn.Dropout2d(dropout)),
    )


class _Bottleneck(nn.Module):
    def __init__(self, channels: int, middle: nn.Module, dropout: float = 0.1) -> None:
        super().__init__()
        project = nn.Conv2d(channels, channels // 4, 1, bias=False)
        self.branch = _branch(project, middle, channels, dropout)
        self.activation = _PReLU(channels)

    def forward(self, features: Tensor) -> Tensor:
        return self.activation(features + self.branch(features))


class _Down(nn.Module):
    def __init__(self, inputs: int, outputs: int, dropout: float) -> None:
        super().__init__()
        project = nn.Conv2d(inputs, inputs // 4, 2, 2, bias=False)
        self.branch = _branch(project, _square(inputs // 4), outputs, dropout)
        self.activation = _PReLU(outputs)
        self.added_channels = outputs - inputs

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """Also gives where each maximum was, for `_Up`."""
        pooled, places = F.max_pool2d(features, 2, return_indices=True)
        padded = F.pad(pooled, (0, 0, 0, 0, 0, self.added_channels))
        return self.activation(self.branch(features) + padded), places


class _Up(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        narrow = inputs // 4
        middle = nn.ConvTranspose2d(narrow, narrow, 3, 2, 1, output_padding=1, bias=False)
        self.branch = _branch(nn.Conv2d(inputs, narrow, 1, bias=False), middle, outputs, 0.1)
        self.shortcut = conv(inputs, outputs, activation=nn.Identity)
        self.activation = _PReLU(outputs)

    def forward(self, features: Tensor, places: Tensor) -> Tensor:
        return self.activation(self.branch(features) + _unpool(self.shortcut(features), places))


def _context_stage() -> list[nn.Module]:
    middles = [
        middle
        for dilation in (2, 8)
        for middle in (
            _square(32),
            _square(32, dilation),
            _asymmetric(32),
            _square(32, 2 * dilation),
        )
    ]
    return [_Bottleneck(128, middle) for middle in middles]


class ENet(PublishedNetwork):
    def __init__(self) -> None:
        super().__init__(nn.ConvTranspose2d(16, 1, 2, 2), deepest_channels=128)
        self.initial = nn.Conv2d(3, 13, 3, 2, 1, bias=False)
        self.initial_activation = nn.Sequential(nn.BatchNorm2d(16), _PReLU(16))
        self.down_to_4 = _Down(16, 64, dropout=0.01)
        self.encode_at_4 = nn.Sequential(*(_Bottleneck(64, _square(16), 0.01) for _ in range(4)))
        self.down_to_8 = _Down(64, 128, dropout=0.1)
        self.encode_at_8 = nn.Sequential(*_context_stage(), *_context_stage())
        self.up_to_4 = _Up(128, 64)
        self.decode_at_4 = nn.Sequential(*(_Bottleneck(64, _square(16)) for _ in range(2)))
        self.up_to_2 = _Up(64, 16)
        self.decode_at_2 = _Bottleneck(16, _square(4))

    def features(self, picture: Tensor) -> tuple[Tensor, Tensor]:
        filtered = self.initial(picture)
        features = torch.cat([filtered, F.max_pool2d(picture, 2).type_as(filtered)], 1)
        features, places_at_2 = self.down_to_4(self.initial_activation(features))
        features, places_at_4 = self.down_to_8(self.encode_at_4(features))
        deepest = self.encode_at_8(features)
        features = self.decode_at_4(self.up_to_4(deepest, places_at_4))
        return self.decode_at_2(self.up_to_2(features, places_at_2)), deepest
