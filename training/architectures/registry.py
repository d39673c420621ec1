"""Every network that can be the segmenter, by name.

Each takes N×H×W×3 bytes whose sides are multiples of 32, and gives wound logits at some stride and
one skin logit. While training, it may add logits for the outline's edge.
"""

from collections.abc import Callable
from enum import StrEnum
from pathlib import Path

from torch import nn

from training import backbones, loop, weights
from training.architectures import topformer, unext
from training.architectures.enet import ENet
from training.architectures.stdc import Stdc
from training.architectures.unet import UNet
from training.segmenter.network import Segmenter


class Architecture(StrEnum):
    SOLEWATCH = "solewatch"
    SOLEWATCH_SCRATCH = "solewatch-scratch"
    SOLEWATCH_SMALL = "solewatch-small"
    STDC_CA = "stdc-ca"
    TOPFORMER_T = "topformer-t"
    TOPFORMER_S = "topformer-s"
    TOPFORMER_B = "topformer-b"
    UNEXT_S = "unext-s"
    UNEXT_B = "unext-b"
    ENET = "enet"
    UNET = "unet"


IMAGENET_BACKBONES = {
    Architecture.SOLEWATCH: backbones.LARGE,
    Architecture.SOLEWATCH_SMALL: backbones.SMALL,
}
_FROM_SCRATCH: dict[Architecture, Callable[[], nn.Module]] = {
    Architecture.SOLEWATCH_SCRATCH: Segmenter,
    Architecture.STDC_CA: Stdc,
    Architecture.TOPFORMER_T: lambda: topformer.TopFormer(topformer.TINY),
    Architecture.TOPFORMER_S: lambda: topformer.TopFormer(topformer.SMALL),
    Architecture.TOPFORMER_B: lambda: topformer.TopFormer(topformer.BASE),
    Architecture.UNEXT_S: lambda: unext.UNeXt(unext.SMALL),
    Architecture.UNEXT_B: lambda: unext.UNeXt(unext.BASE),
    Architecture.ENET: ENet,
    Architecture.UNET: UNet,
}


def build(architecture: Architecture, pretrained: bool = False) -> nn.Module:
    """`pretrained` downloads ImageNet weights, for the architectures that have any."""
    if architecture in IMAGENET_BACKBONES:
        network: nn.Module = Segmenter(pretrained, IMAGENET_BACKBONES[architecture])
    else:
        network = backbones.learn_every_layer(_FROM_SCRATCH[architecture]())
    network.architecture = architecture.value  # checkpoints and ONNX files record it
    return network


def learning_rate(network: nn.Module) -> float:
    """Higher where there are no pretrained weights to keep."""
    return 3e-3 if getattr(network, "architecture", None) in _FROM_SCRATCH else 1e-3


def from_checkpoint(checkpoint: Path) -> nn.Module:
    return loop.load_average(build(Architecture(loop.architecture_in(checkpoint))), checkpoint)


def from_onnx(path: Path) -> nn.Module:
    return weights.read_onnx(build(Architecture(weights.architecture_in(path))), path)
