import shutil
import subprocess
import sys

import pytest

from solewatch.analysis import manifest
from solewatch.errors import SetupError


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(manifest.default_folder(), tmp_path / "models")


def test_the_shipped_models_match_and_fit_in_25_mb():
    assert set(manifest.verify().hashes) == set(manifest.MODELS)
    assert sum(file.stat().st_size for file in manifest.default_folder().iterdir()) <= 25e6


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


def test_verifying_does_not_load_the_runtime():
    script = (
        "import sys; from solewatch.analysis import manifest; manifest.verify(); "
        "sys.exit('onnxruntime' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
