"""MobileNetV3 under a light top-down decoder."""

from torch import Tensor, nn

from training.architectures.layers import WOUND_PRIOR, conv, upsample
from training.backbones import LARGE, SMALL, Normalise, mobilenet

# At strides 4, 8, 16 and 32.
_STAGE_CHANNELS = {LARGE: (24, 40, 112, 160), SMALL: (16, 24, 48, 96)}
_DECODER_CHANNELS = (24, 40, 64, 96)
DECODED_CHANNELS = _DECODER_CHANNELS[0]


class _Merge(nn.Module):
    """Adds coarser features to one encoder stage."""

    def __init__(self, coarse: int, stage: int, outputs: int) -> None:
        super().__init__()
        self.coarse = conv(coarse, outputs)
        self.stage = conv(stage, outputs)
        # Dense, since on a CPU it costs about as much as a depthwise pair and learns more.
        self.mix = conv(outputs, outputs, 3)

    def forward(self, coarse: Tensor, stage: Tensor) -> Tensor:
        merged: Tensor = self.mix(upsample(self.coarse(coarse), 2) + self.stage(stage))
        return merged


def _stages(name: str, pretrained: bool) -> list[nn.Module]:
    backbone = mobilenet(name, pretrained)
    stem, blocks = (backbone.conv_stem, backbone.bn1), backbone.blocks
    if name == LARGE:
        return [nn.Sequential(*stem, *blocks[:2]), blocks[2], blocks[3:5], blocks[5]]
    # The last block is left out: it holds a third of the weights, which a phone must download.
    return [nn.Sequential(*stem, blocks[0]), blocks[1], blocks[2:4], blocks[4][:2]]


class EncoderDecoder(nn.Module):
    def __init__(self, pretrained: bool, backbone: str = LARGE) -> None:
        super().__init__()
        channels = _STAGE_CHANNELS[backbone]
        self.normalise = Normalise()
        self.encoder = nn.ModuleList(_stages(backbone, pretrained))
        self.top = conv(channels[3], _DECODER_CHANNELS[3])
        self.merges = nn.ModuleList(
            _Merge(_DECODER_CHANNELS[level + 1], channels[level], _DECODER_CHANNELS[level])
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
    def __init__(self, pretrained: bool = False, backbone: str = LARGE) -> None:
        super().__init__(pretrained, backbone)
        self.wound = nn.Conv2d(DECODED_CHANNELS, 1, 3, padding=1)
        self.skin = nn.Linear(_STAGE_CHANNELS[backbone][3], 1)
        nn.init.constant_(self.wound.bias, WOUND_PRIOR)

    def forward(self, rgb: Tensor) -> tuple[Tensor, Tensor]:
        """Wound logits at stride 4, and one logit for "skin is in view"."""
        decoded, deepest = self.features(rgb)
        return self.wound(decoded).float(), self.skin(deepest.mean((2, 3)))[:, 0].float()
