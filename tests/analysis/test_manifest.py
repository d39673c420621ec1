import json
import shutil
import subprocess
import sys

import pytest

from solewatch.analysis import manifest
from solewatch.analysis.analyzer import Analyzer
from solewatch.cli.demo.drawing import foot_photo
from solewatch.errors import SetupError


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(manifest.default_folder(), tmp_path / "models")


def test_the_shipped_models_match_and_fit_in_50_mb():
    assert set(manifest.verify().analysis_hashes) == set(manifest.MODELS)
    assert sum(file.stat().st_size for file in manifest.default_folder().iterdir()) <= 50e6


@pytest.mark.parametrize("name", [*(f"{model}.onnx" for model in manifest.MODELS), "manifest.json"])
def test_a_missing_file_is_named(folder, name):
    (folder / name).unlink()
    with pytest.raises(SetupError, match=f"{name} is missing"):
        manifest.verify(folder)


@pytest.mark.parametrize("model", manifest.MODELS)
def test_one_changed_bit_is_noticed(folder, model):
    path = manifest.model_path(folder, model)
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)
    with pytest.raises(SetupError, match=f"{model}.onnx is altered"):
        manifest.verify(folder)


@pytest.mark.parametrize("text", [b"", b"{}", b"\xff\xfe", b'{"hashes": 3}'])
def test_a_damaged_manifest_is_named(folder, text):
    (folder / "manifest.json").write_bytes(text)
    with pytest.raises(SetupError, match=r"manifest\.json is damaged"):
        manifest.verify(folder)


def relist(folder, **hashes):
    listed = json.loads((folder / "manifest.json").read_text())
    listed["hashes"] = {name: it for name, it in (listed["hashes"] | hashes).items() if it}
    (folder / "manifest.json").write_text(json.dumps(listed))


def test_the_tissue_model_and_the_second_look_are_optional(folder):
    relist(folder, tissue=None, second_look=None)
    (folder / "second_look.onnx").unlink()
    (folder / "tissue.onnx").unlink()
    analysis = Analyzer.load(folder).analyze(foot_photo(3))
    assert (analysis.outcome, analysis.tissue) == ("wound", None)
    assert set(analysis.models) == {"segmenter", "grader"}


@pytest.mark.parametrize("model", manifest.REQUIRED)
def test_the_other_two_are_not(folder, model):
    relist(folder, **{model: None})
    with pytest.raises(SetupError, match=f"{model}.onnx"):
        manifest.verify(folder)


def test_a_preview_model_is_verified_but_no_part_of_an_analysis(folder):
    (folder / "preview.onnx").write_bytes(b"nothing that could be loaded")
    relist(folder, preview=manifest.content_hash(folder / "preview.onnx"))
    assert set(Analyzer.load(folder).analyze(foot_photo(3)).models) == set(manifest.MODELS)
    (folder / "preview.onnx").write_bytes(b"altered")
    with pytest.raises(SetupError, match=r"preview\.onnx is altered"):
        manifest.verify(folder)


def test_verifying_does_not_load_the_runtime():
    script = (
        "import sys; from solewatch.analysis import manifest; manifest.verify(); "
        "sys.exit('onnxruntime' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
