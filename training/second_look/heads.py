"""The small networks that read the backbone's features, and the file that joins them to it."""

from pathlib import Path

import onnx
import torch
from torch import Tensor, nn
from torch.export import Dim

from training import weights
from training.second_look.backbone import FEATURES, WIDTH

_HIDDEN = 96


class Heads(nn.Module):
    """Gives a logit for a foot in view, and for limb, wound, gangrene and varnish in each patch."""

    def __init__(self) -> None:
        super().__init__()
        self.foot = nn.Sequential(nn.Linear(WIDTH, 64), nn.GELU(), nn.Linear(64, 1))
        self.tissue = nn.Sequential(nn.Linear(FEATURES, _HIDDEN), nn.GELU(), nn.Linear(_HIDDEN, 4))

    def forward(self, picture: Tensor, patches: Tensor) -> tuple[Tensor, Tensor]:
        return self.foot(picture), self.tissue(patches)


def write(heads: Heads, backbone: Path, path: Path) -> None:
    top = weights.to_onnx(
        heads,
        {"picture": torch.zeros(WIDTH), "patches": torch.zeros(12, 16, FEATURES)},
        dynamic_shapes=(None, {0: Dim.DYNAMIC, 1: Dim.DYNAMIC}),
    )
    joints = [(name, f"heads.{name}") for name in ("picture", "patches")]
    top = onnx.compose.add_prefix(top, "heads.")
    weights.save(onnx.compose.merge_models(onnx.load(backbone), top, joints), path)
