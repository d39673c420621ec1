"""Writes a network as ONNX, and reads its weights back so that training can go on from them."""

import logging
import re
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from onnxscript.optimizer import remove_unused_nodes
from torch import Tensor, nn
from torch.export import Dim

from training.architectures import UNNAMED_ARCHITECTURE

Network = TypeVar("Network", bound=nn.Module)

_HALF = ".float16"
_NEVER_EXPORTED = re.compile(r"^training_only\.|num_batches_tracked$")


def write_onnx(network: nn.Module, path: Path) -> None:
    """Layers are left unfused, so each weight keeps its name. onnxruntime fuses them on loading."""
    any_size = {0: Dim.DYNAMIC, 1: 32 * Dim("rows"), 2: 32 * Dim("columns")}
    _export(network, path, (2, 160, 192), dynamic_shapes=(any_size,), optimize=False)


def write_fixed_onnx(network: nn.Module, path: Path, side: int, output: str) -> None:
    """For a phone: one picture of one size, with the layers fused and every shape known."""
    _export(network, path, (1, side, side), output_names=[output], opset_version=18)


def count(network: nn.Module) -> int:
    """The parameters that an export holds."""
    named = network.named_parameters()
    return sum(each.numel() for name, each in named if not _NEVER_EXPORTED.search(name))


def read_onnx(network: Network, path: Path) -> Network:
    stored = {
        tensor.name.removesuffix(_HALF): torch.tensor(numpy_helper.to_array(tensor))
        for tensor in onnx.load(path).graph.initializer
    }
    network.load_state_dict(
        {
            name: value if _NEVER_EXPORTED.search(name) else stored[name]
            for name, value in network.state_dict().items()
        }
    )
    return network.eval()


def architecture_in(path: Path) -> str:
    notes = {each.key: each.value for each in onnx.load(path).metadata_props}
    return notes.get("architecture", UNNAMED_ARCHITECTURE)


def to_onnx(network: nn.Module, examples: dict[str, Tensor], **options: Any) -> onnx.ModelProto:
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    program = torch.onnx.export(
        network.cpu().eval(),
        tuple(examples.values()),
        input_names=list(examples),
        verbose=False,
        **options,
    )
    assert program is not None
    model = program.model_proto
    graph = model.graph
    # The exporter's notes hold stack traces, with the paths of the machine that ran it.
    for part in (
        graph,
        *graph.node,
        *graph.value_info,
        *graph.input,
        *graph.output,
        *graph.initializer,
    ):
        part.ClearField("metadata_props")
    return model


def save(model: onnx.ModelProto, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(".partial")
    partial.write_bytes(model.SerializeToString())
    partial.replace(path)


def _export(network: nn.Module, path: Path, batch: tuple[int, int, int], **options: Any) -> None:
    model = to_onnx(network, {"rgb": torch.zeros(*batch, 3, dtype=torch.uint8)}, **options)
    _drop_zero_biases(model.graph)
    remove_unused_nodes(model)
    _store_in_half_precision(model.graph)
    if hasattr(network, "architecture"):
        helper.set_model_props(model, {"architecture": network.architecture})
    save(model, path)


def _drop_zero_biases(graph: onnx.GraphProto) -> None:
    """The exporter computes one for each convolution with none, which would stop it being fused."""
    stored = {tensor.name for tensor in graph.initializer}
    for node in graph.node:
        if node.op_type == "Conv" and node.input[-1] not in stored:
            del node.input[2:]


def _store_in_half_precision(graph: onnx.GraphProto) -> None:
    """Halves the file. The arithmetic stays in float32."""
    for tensor in graph.initializer:
        if tensor.data_type == TensorProto.FLOAT and len(tensor.dims) > 1:
            name = tensor.name
            half = numpy_helper.to_array(tensor).astype(np.float16)
            tensor.CopyFrom(numpy_helper.from_array(half, name + _HALF))
            graph.node.insert(
                0, helper.make_node("Cast", [tensor.name], [name], to=TensorProto.FLOAT)
            )
