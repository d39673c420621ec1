import json
import os
import pty
import shutil
import subprocess
import sys
from contextlib import suppress

import numpy as np
import pytest
from PIL import Image

from solewatch.analysis.manifest import default_folder
from solewatch.cli.demo.drawing import foot_photo
from testkit.photos import turned
from testkit.processes import COMMAND, environment, run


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


@pytest.mark.parametrize("piped", [True, False])
def test_a_terminal_gets_a_bar_and_results_stay_whole(tmp_path, piped):
    screen, terminal = pty.openpty()
    with subprocess.Popen(
        [*COMMAND, "analyze", "gone" * 30 + ".jpg"],
        cwd=tmp_path,
        env=environment({}) | {"TERM": "xterm"},
        stdout=subprocess.PIPE if piped else terminal,
        stderr=terminal,
    ) as process:
        os.close(terminal)
        shown = b""
        with os.fdopen(screen, "rb", buffering=0) as file, suppress(OSError):  # how Linux ends it
            while chunk := file.read(4096):
                shown += chunk
        results = process.stdout.read() if piped else shown
    assert b"Analysing" in shown
    line = results[results.index(b'{"file"') :].splitlines()[0]
    assert json.loads(line)["error"]["code"] == "unreadable_file"


def test_the_outliner_is_an_option(tmp_path):
    (tmp_path / "foot.jpg").write_bytes(foot_photo(6))
    result = run({}, "analyze", tmp_path / "foot.jpg", "--outliner", "iACMSOCE")
    assert json.loads(result.stdout)["models"]["segmenter"] == "iacmsoce"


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
