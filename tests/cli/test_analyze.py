import json
import shutil
import sys

import numpy as np
from PIL import Image

from solewatch.analysis.manifest import default_folder
from tests.photos import turned
from tests.processes import run


def test_one_line_a_photo_in_order_with_errors_in_their_place(tmp_path, clear_wound):
    foot = Image.open(clear_wound[0]).crop((0, 0, 480, 400))
    (tmp_path / "more").mkdir()
    files = {
        "foot.jpg": turned(foot, 6),
        "notes.jpg": b"no photo",
        "more/FOOT.png": turned(foot, 1),
    }
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    paths = [tmp_path / name for name in ("notes.jpg", "foot.jpg", "gone.jpg", "more")]

    result = run({}, "analyze", *paths, "--out", tmp_path / "out")
    lines = [json.loads(line) for line in result.stdout.splitlines()]
    assert result.returncode == 1
    assert [line["file"] for line in lines] == [*map(str, paths[:3]), str(paths[3] / "FOOT.png")]
    codes = [line.get("error", {}).get("code") for line in lines]
    assert codes == ["not_an_image", None, "unreadable_file", "name_clash"]

    mask = np.asarray(Image.open(tmp_path / "out/foot.mask.png"))
    assert (mask.shape, set(np.unique(mask))) == ((400, 480), {0, 255})
    assert abs(np.count_nonzero(mask) / lines[1]["area_px"] - 1) < 0.02
    assert Image.open(tmp_path / "out/foot.overlay.jpg").size == (480, 400)


def test_an_altered_model_stops_it_with_the_files_name(tmp_path):
    models = shutil.copytree(default_folder(), tmp_path / "models")
    with (models / "grader.onnx").open("ab") as file:
        file.write(b"\0")
    result = run({"models_dir": models}, "analyze", "any.jpg")
    assert (result.returncode, result.stdout) == (1, "")
    assert "grader.onnx" in result.stderr and "Traceback" not in result.stderr


def test_help_loads_no_model_or_web_code():
    result = run({}, "--help", command=[sys.executable, "-X", "importtime", "-m", "solewatch"])
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "analyze" in result.stdout and "typer" in imported
    assert imported.isdisjoint({"onnxruntime", "cv2", "numpy", "fastapi", "sqlalchemy", "pydantic"})
