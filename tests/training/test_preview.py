import numpy as np
import pytest

pytest.importorskip("torch")

import onnx
import torch

from solewatch.analysis import manifest, networks
from solewatch.analysis.networks import Window
from training import preview
from training.architectures import registry
from training.architectures.registry import Architecture
from training.loop import Schedule, as_batch, fit

SHIPPED = manifest.model_path(manifest.default_folder(), "preview")


def signature(path):
    graph = onnx.load(path).graph
    ends = [*graph.input, *graph.output]
    return [onnx.helper.printable_value_info(each) for each in ends]


def operators(path):
    return {node.op_type for node in onnx.load(path).graph.node}


def test_the_shipped_model_is_small_and_outlines_wounds_but_few_objects(data):
    assert SHIPPED.stat().st_size <= 2_000_000
    assert signature(SHIPPED) == ["%rgb[UINT8, 1x224x224x3]", "%wound[FLOAT, 1x224x224]"]
    scores = {each.name: each.value for each in preview.score(SHIPPED, data, "test")}
    assert scores["Preview Dice, wound-centred crops"] >= 0.78
    assert scores["Preview marks objects"] < 0.05


def test_a_new_export_matches_pytorch_and_asks_no_more_of_a_phone(tmp_path):
    frames = np.random.default_rng(0).integers(256, size=(2, 224, 224, 3), dtype=np.uint8)
    checkpoint, path = tmp_path / "preview.pt", tmp_path / "preview.onnx"
    start = registry.build(Architecture.SOLEWATCH_SMALL)
    for layer in start.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = 1  # so that one step gives an output that varies
    fit(start, lambda it, _: it(as_batch(frames))[0].mean(), Schedule(1, 0), checkpoint)
    preview.write(checkpoint, path)
    with torch.no_grad():
        expected = preview._Preview(registry.from_checkpoint(checkpoint))(torch.tensor(frames[:1]))
    error = abs(networks.load(path)(frames[:1])[0] - expected.numpy())
    assert error.mean() < 0.1 * expected.std()
    assert signature(path) == signature(SHIPPED)
    assert operators(path) <= operators(SHIPPED)


def test_the_crop_is_about_twice_the_largest_wound():
    mask = np.zeros((400, 400), np.uint8)
    mask[10:20, 10:20] = mask[180:220, 170:230] = 255
    assert preview.wound_centred(mask) == Window(120, 120, 160, 160)
