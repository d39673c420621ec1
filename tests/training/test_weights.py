import numpy as np
import pytest

torch = pytest.importorskip("torch")

from solewatch.analysis import manifest, networks  # noqa: E402
from training.grader.network import GraderNetwork  # noqa: E402
from training.segmenter.network import Segmenter  # noqa: E402
from training.tissue.network import TissueMapper  # noqa: E402
from training.weights import read_onnx, write_onnx  # noqa: E402

BATCH = np.random.default_rng(0).integers(60, 200, (3, 96, 128, 3), np.uint8)


def shipped(name):
    path = manifest.model_path(manifest.default_folder(), name)
    grader = GraderNetwork(manifest.verify().grades)
    blank = {"segmenter": Segmenter(), "tissue": TissueMapper(), "grader": grader}[name]
    return read_onnx(blank, path), path


@pytest.mark.parametrize("name", ["segmenter", "grader", "tissue"])
def test_training_can_go_on_from_the_shipped_weights(name):
    network, path = shipped(name)
    with torch.no_grad():
        outputs = network(torch.from_numpy(BATCH))
    first = outputs[0] if isinstance(outputs, tuple) else outputs
    np.testing.assert_allclose(first, networks.load(path)(BATCH)[0], atol=0.01, rtol=0.001)


def test_an_export_gives_the_same_answers_and_holds_no_source_paths(tmp_path):
    network, path = shipped("grader")
    write_onnx(network, tmp_path / "grader.onnx")
    again = networks.load(tmp_path / "grader.onnx")(BATCH)
    np.testing.assert_allclose(again, networks.load(path)(BATCH), atol=0.01)
    assert b"site-packages" not in (tmp_path / "grader.onnx").read_bytes()
