"""ImageNet-trained MobileNets, arranged to train quickly on a CPU in bfloat16."""

import timm
import torch
from timm.models import MobileNetV3
from timm.models._efficientnet_blocks import SqueezeExcite
from torch import Tensor, nn
from torch.nn import functional as F

LARGE = "mobilenetv3_large_100.ra_in1k"
SMALL = "mobilenetv3_small_100.lamb_in1k"


class Normalise(nn.Module):
    """Takes NHWC bytes, so that an exported model leaves its caller no preprocessing."""

    def forward(self, rgb: Tensor) -> Tensor:
        mean = torch.tensor([123.675, 116.28, 103.53], device=rgb.device)
        deviation = torch.tensor([58.395, 57.12, 57.375], device=rgb.device)
        return (rgb.permute(0, 3, 1, 2).float() - mean.view(3, 1, 1)) * (1 / deviation).view(
            3, 1, 1
        )


def spatial_mean(features: Tensor) -> Tensor:
    """The gradient of `mean` comes back channels-first, which slows every layer before it."""
    if torch.compiler.is_exporting():
        return features.mean((2, 3), keepdim=True)
    return F.avg_pool2d(features, features.shape[2:])


def mobilenet(name: str, pretrained: bool) -> MobileNetV3:
    """The first layers and the depthwise filters stay as they are: their gradients cost most."""
    network: MobileNetV3 = timm.create_model(name, pretrained=pretrained, num_classes=0)
    first = network.blocks[1][0]
    for layer in (network.conv_stem, network.bn1, network.blocks[0], first.conv_pw, first.bn1):
        layer.requires_grad_(False)
    for layer in network.modules():
        if isinstance(layer, nn.Conv2d) and layer.groups > 1:
            layer.requires_grad_(False)
    for layer in network.blocks[2:].modules():
        if isinstance(layer, nn.Conv2d) and layer.stride != (1, 1):
            layer.__class__ = _Float32Convolution
        elif isinstance(layer, SqueezeExcite):
            layer.__class__ = _ChannelsLastSqueezeExcite
    return network


def learn_every_layer(network: nn.Module) -> nn.Module:
    """For a network with no pretrained weights, whose depthwise filters must be learnt too."""
    for layer in network.modules():
        depthwise = isinstance(layer, nn.Conv2d) and layer.groups > 1
        if depthwise and (layer.stride != (1, 1) or layer.kernel_size > (3, 3)):
            layer.__class__ = _Float32Convolution
    return network.requires_grad_()


class _Float32Convolution(nn.Conv2d):
    """PyTorch has no quick bfloat16 gradient for a strided or wide depthwise convolution."""

    def forward(self, input: Tensor) -> Tensor:
        if not self.training:
            return super().forward(input)
        with torch.autocast(input.device.type, enabled=False):
            return super().forward(input.float()).to(input.dtype)


class _ChannelsLastSqueezeExcite(SqueezeExcite):
    def forward(self, x: Tensor) -> Tensor:
        return x * self.gate(self.conv_expand(self.act1(self.conv_reduce(spatial_mean(x)))))
