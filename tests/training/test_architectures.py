import shutil

import numpy as np
import pytest

pytest.importorskip("torch")

import torch
from torch.nn import functional as F
from torch.utils.flop_counter import FlopCounterMode

from solewatch.analysis import manifest
from solewatch.analysis.analyzer import Analyzer
from solewatch.errors import SetupError
from testkit.photos import encode
from tests.training import drawn
from training import weights
from training.architectures import enet, registry
from training.architectures.registry import Architecture
from training.loop import Schedule, fit
from training.segmenter import train

PUBLISHED_MILLIONS = {
    "unet": 31.03,
    "enet": 0.35,
    "unext-b": 1.47,
    "unext-s": 0.25,
    "topformer-b": 5.03,
    "topformer-s": 3.01,
    "topformer-t": 1.39,
}


def build(name):
    torch.manual_seed(0)
    return registry.build(Architecture(name))


def noise(count, height, width):
    return torch.randint(256, (count, height, width, 3), dtype=torch.uint8)


def loss_on_noise(network, _rng=None):
    device = next(network.parameters()).device
    truth = F.pad(torch.ones(3, 1, 32, 32, device=device), (16,) * 4)
    return train.loss(network, noise(3, 64, 64).to(device), truth, truth[:, 0, 32, 32])


def as_if_trained(network):
    """A new network's output is all but constant, which any faulty export would match."""
    with torch.no_grad():
        for layer in network.modules():
            if isinstance(layer, torch.nn.BatchNorm2d):
                layer.momentum = 1
        network.half().float().train()(noise(8, 96, 96))
    return network.eval()


def models_with(network, folder):
    shutil.copytree(manifest.default_folder(), folder)
    path = manifest.model_path(folder, "segmenter")
    weights.write_onnx(network, path)
    listed = manifest.verify()
    hashes = listed.hashes | {"segmenter": manifest.content_hash(path)}
    (folder / manifest.FILE_NAME).write_text(
        listed.model_copy(update={"hashes": hashes}).model_dump_json()
    )
    return path


@pytest.mark.parametrize(("name", "millions"), PUBLISHED_MILLIONS.items())
def test_parameter_counts_are_the_papers(name, millions):
    with torch.device("meta"):
        assert weights.count(build(name)) == pytest.approx(millions * 1e6, rel=0.05)


def test_the_stdc_encoder_is_the_one_named_for_813_million_multiplications():
    with FlopCounterMode(display=False) as counter, torch.no_grad():
        torch.nn.Sequential(*build("stdc-ca").encoder)(torch.zeros(1, 3, 224, 224))
    imagenet_head = 7 * 7 * 1024 * 1024 + 1024 * 1024 + 1024 * 1000
    assert counter.get_total_flops() / 2 + imagenet_head == pytest.approx(813e6, rel=0.02)


@pytest.mark.parametrize("name", Architecture)
def test_the_loss_reaches_every_weight_that_should_learn(name):
    network = build(name)
    loss_on_noise(network).backward()
    frozen = [each for each in network.parameters() if each.grad is None]
    assert bool(frozen) == (name in registry.IMAGENET_BACKBONES)
    assert not any(each.requires_grad for each in frozen)


@pytest.mark.parametrize("name", ["stdc-ca", "topformer-t", "unext-s", "enet", "unet"])
def test_each_family_exports_faithfully_and_serves(name, tmp_path):
    network = as_if_trained(build(name))
    path = models_with(network, tmp_path / "models")
    analyzer, read_back = Analyzer.load(path.parent), registry.from_onnx(path)
    for batch in (noise(1, 32, 64), noise(3, 96, 128)):
        wound, skin = analyzer.segmenter(batch.numpy())
        with torch.no_grad():
            for expected in (network(batch), read_back(batch)):
                # Where two values all but tie, ENet's unpooling may put the maximum elsewhere.
                assert np.mean(abs(wound - expected[0].numpy()) < 0.02 * wound.std()) > 0.98
                np.testing.assert_allclose(skin, expected[1], atol=0.01)
    analysis = analyzer.analyze(encode(drawn.foot(0)[0].resize((640, 480))))
    assert analysis.models["segmenter"] == manifest.content_hash(path)


def test_a_checkpoint_knows_its_architecture(tmp_path):
    checkpoint, schedule = tmp_path / "segmenter.pt", Schedule(1, 1e-3)
    trained = fit(build("unext-s"), loss_on_noise, schedule, checkpoint)
    loaded = registry.from_checkpoint(checkpoint)
    assert torch.equal(loaded.wound.weight, trained.wound.weight.cpu())
    with pytest.raises(SetupError, match="holds a run of unext-s"):
        fit(build("enet"), loss_on_noise, schedule, checkpoint)


def test_enets_own_prelu_and_unpooling_are_pytorchs():
    features, activation = torch.randn(2, 16, 8, 12), enet._PReLU(16)
    torch.nn.init.normal_(activation.weight)
    torch.testing.assert_close(activation(features), F.prelu(features, activation.weight))
    pooled, places = F.max_pool2d(features, 2, return_indices=True)
    assert torch.equal(enet._unpool(pooled, places), F.max_unpool2d(pooled, places, 2))


def test_detail_guidance_teaches_the_wounds_rim():
    edges = train.edges(F.pad(torch.ones(1, 1, 16, 16), (8,) * 4))[0, 0]
    assert edges[16].nonzero().flatten().tolist() == [8, 9, 23]
