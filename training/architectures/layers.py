"""What the architectures share."""

from collections.abc import Callable
from functools import partial

from torch import Tensor, nn
from torch.nn import functional as F

from training.backbones import Normalise, spatial_mean

RELU = partial(nn.ReLU, inplace=True)
# Most pixels are not wound, so each network's last layer starts from this logit.
WOUND_PRIOR = -2.5


def conv(
    inputs: int,
    outputs: int,
    kernel: int = 1,
    stride: int = 1,
    groups: int = 1,
    activation: Callable[[], nn.Module] = RELU,
) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, groups=groups, bias=False),
        nn.BatchNorm2d(outputs),
        activation(),
    )


def upsample(features: Tensor, factor: int) -> Tensor:
    return F.interpolate(features, scale_factor=factor, mode="bilinear")


class PublishedNetwork(nn.Module):
    """A paper's network, with the input and the skin output that the service expects."""

    def __init__(self, wound: nn.Conv2d | nn.ConvTranspose2d, deepest_channels: int) -> None:
        super().__init__()
        self.normalise = Normalise()
        self.wound = wound
        self.skin = nn.Linear(deepest_channels, 1)
        nn.init.constant_(wound.bias, WOUND_PRIOR)

    def features(self, picture: Tensor) -> tuple[Tensor, ...]:
        """The decoder's output, the encoder's deepest stage, and any logits for the edge."""
        raise NotImplementedError

    def forward(self, rgb: Tensor) -> tuple[Tensor, ...]:
        decoded, deepest, *edges = self.features(self.normalise(rgb))
        skin = self.skin(spatial_mean(deepest).flatten(1))[:, 0]
        return self.wound(decoded).float(), skin.float(), *edges
