"""The frozen DINOv2, as the 8-bit ONNX graph that both training and the service run."""

from pathlib import Path
from tempfile import TemporaryDirectory

import onnx
import timm
import torch
from onnxruntime.quantization import quantize_dynamic
from torch import Tensor, nn
from torch.export import Dim
from torch.nn import functional as F

from solewatch.analysis.second_look import PATCH_PX
from training import weights
from training.backbones import Normalise

NAME = "vit_small_patch14_reg4_dinov2.lvd142m"
WIDTH = 384
FEATURES = 2 * WIDTH

_POSITIONS_PX = 280
# The last block has lost much of the colour and texture that tell dead tissue from dark skin.
_EARLY_BLOCKS = 6
# This block's MLP has a few huge activations, which in 8 bits would erase all the others.
_OUTLIER_BLOCK = 4


class Backbone(nn.Module):
    """Gives the features of the whole picture, and rows and columns of those of its patches."""

    def __init__(self) -> None:
        super().__init__()
        self.normalise = Normalise()
        self.vit = timm.create_model(NAME, pretrained=True, img_size=_POSITIONS_PX)

    def forward(self, rgb: Tensor) -> tuple[Tensor, Tensor]:
        vit = self.vit
        grid = vit.patch_embed.proj(self.normalise(rgb))
        positions = vit.pos_embed.unflatten(1, vit.patch_embed.grid_size).permute(0, 3, 1, 2)
        grid = grid + F.interpolate(positions, grid.shape[2:], mode="bilinear")
        tokens = torch.cat([vit.cls_token, vit.reg_token, grid.flatten(2).transpose(1, 2)], 1)
        early = vit.blocks[:_EARLY_BLOCKS](tokens)
        late = vit.norm(vit.blocks[_EARLY_BLOCKS:](early))
        both = torch.cat([F.layer_norm(early, early.shape[2:]), late], 2)[0]
        patches = both[vit.num_prefix_tokens :].reshape(*grid.shape[2:], FEATURES)
        return late[0, 0], patches


def write(path: Path) -> None:
    rows, columns = (PATCH_PX * Dim(name, min=2) for name in ("rows", "columns"))
    model = weights.to_onnx(
        Backbone(),
        {"rgb": torch.zeros(1, 12 * PATCH_PX, 16 * PATCH_PX, 3, dtype=torch.uint8)},
        output_names=["picture", "patches"],
        dynamic_shapes=({1: rows, 2: columns},),
    )
    model.graph.ClearField("value_info")
    shapes = {tensor.name: tuple(tensor.dims) for tensor in model.graph.initializer}
    mlp_outputs = [
        node.name
        for node in model.graph.node
        if node.op_type == "MatMul" and shapes.get(node.input[1]) == (4 * WIDTH, WIDTH)
    ]
    with TemporaryDirectory() as folder:
        small = Path(folder) / path.name
        quantize_dynamic(
            model,
            small,
            ["MatMul"],
            per_channel=True,
            reduce_range=True,  # the full range overflows on processors without VNNI
            nodes_to_exclude=[mlp_outputs[_OUTLIER_BLOCK]],
        )
        weights.save(onnx.load(small), path)
