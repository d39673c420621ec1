"""MobileNetV3-Large under a light top-down decoder."""

from torch import Tensor, nn
from torch.nn import functional as F

from training.backbones import LARGE, Normalise, mobilenet

_STAGE_CHANNELS = (24, 40, 112, 160)  # at strides 4, 8, 16 and 32
_DECODER_CHANNELS = (24, 40, 64, 96)
DECODED_CHANNELS = _DECODER_CHANNELS[0]


def _conv(inputs: int, outputs: int, kernel: int = 1, groups: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2, groups=groups, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


def upsample(features: Tensor, factor: int) -> Tensor:
    return F.interpolate(features, scale_factor=factor, mode="bilinear")


class _Merge(nn.Module):
    """Adds coarser features to one encoder stage."""

    def __init__(self, coarse: int, stage: int, outputs: int) -> None:
        super().__init__()
        self.coarse = _conv(coarse, outputs)
        self.stage = _conv(stage, outputs)
        # Dense, since on a CPU it costs about as much as a depthwise pair and learns more.
        self.mix = _conv(outputs, outputs, 3)

    def forward(self, coarse: Tensor, stage: Tensor) -> Tensor:
        merged: Tensor = self.mix(upsample(self.coarse(coarse), 2) + self.stage(stage))
        return merged


class EncoderDecoder(nn.Module):
    def __init__(self, pretrained: bool) -> None:
        super().__init__()
        backbone = mobilenet(LARGE, pretrained)
        self.normalise = Normalise()
        self.encoder = nn.ModuleList(
            [
                nn.Sequential(backbone.conv_stem, backbone.bn1, *backbone.blocks[:2]),
                backbone.blocks[2],
                backbone.blocks[3:5],
                backbone.blocks[5],
            ]
        )
        self.top = _conv(_STAGE_CHANNELS[3], _DECODER_CHANNELS[3])
        self.merges = nn.ModuleList(
            _Merge(_DECODER_CHANNELS[level + 1], _STAGE_CHANNELS[level], _DECODER_CHANNELS[level])
            for level in (2, 1, 0)
        )

    def features(self, rgb: Tensor) -> tuple[Tensor, Tensor]:
        """The decoder's output at stride 4, and the encoder's deepest stage."""
        stages, features = [], self.normalise(rgb)
        for stage in self.encoder:
            features = stage(features)
            stages.append(features)
        features = self.top(features)
        for merge, skipped in zip(self.merges, stages[2::-1], strict=True):
            features = merge(features, skipped)
        return features, stages[-1]


class Segmenter(EncoderDecoder):
    def __init__(self, pretrained: bool = False) -> None:
        super().__init__(pretrained)
        self.wound = nn.Conv2d(DECODED_CHANNELS, 1, 3, padding=1)
        self.skin = nn.Linear(_STAGE_CHANNELS[3], 1)
        nn.init.constant_(self.wound.bias, -2.5)  # most pixels are not wound

    def forward(self, rgb: Tensor) -> tuple[Tensor, Tensor]:
        """Wound logits at stride 4, and one logit for "skin is in view"."""
        decoded, deepest = self.features(rgb)
        return self.wound(decoded).float(), self.skin(deepest.mean((2, 3)))[:, 0].float()
