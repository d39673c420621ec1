"""The whole loop: a clinic's reviewed scans become models, with which its service then answers."""

import hashlib
import re

import httpx2
import pytest

pytest.importorskip("torch")

from typer.testing import CliRunner

from solewatch.analysis import manifest
from solewatch.analysis.result import ImageSize
from solewatch.errors import SetupError
from solewatch.workflows.exports import training_set
from testkit.harness import analysis, ok
from testkit.photos import encode
from testkit.processes import Running
from tests.operations.helpers import opened
from tests.training import drawn
from training.__main__ import app

PATIENTS = 7
SIZE = ImageSize(width=drawn.WIDTH, height=drawn.HEIGHT)

on_sqlite = pytest.mark.parametrize("new_settings", ["embedded"], indirect=True)


def training(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def review_every_grade(site):
    nurse = site.clinician()
    nothing_seen = analysis(grade=0, scaled=False).model_copy(update={"image": SIZE})
    for number in range(PATIENTS):
        patient = site.patient(nurse)
        ok(patient.patch(patient.path, json={"training_consent": True}))
        for grade in range(6):
            picture, outline = drawn.foot([number, grade], grade)
            scan = patient.scan(nothing_seen, days=grade, photo=encode(picture))
            regions = [{"outline": outline.tolist()}] if grade else []
            nurse.review(scan, regions=regions, wagner_grade=grade)


@on_sqlite
def test_a_clinic_trains_on_its_scans_and_the_service_answers_with_the_result(
    new_settings, tmp_path
):
    settings = new_settings()
    exported, data, models = (tmp_path / name for name in ("exported", "data", "models"))
    with opened(settings) as site:
        review_every_grade(site)
        training_set.export(site.runtime, exported)
        newcomer = site.patient()

    assert re.search(
        r"All +30 \(5\) +6 \(1\) +6 \(1\)", training("import", exported, "--out", data)
    )
    own = ("--data", data, "--runs", tmp_path / "runs")
    training("train", "segmenter", *own, "--steps", 80)
    with pytest.raises(SetupError, match="holds no grader"):
        training("export", *own, "--out", models)
    training("train", "grader", *own, "--steps", 40)
    training("export", *own, "--out", models)
    scores = training("evaluate", "outlines", "grades", *own, "--models", models, "--split", "test")
    assert float(re.search(r"Dice, per image +(\S+)", scores)[1]) > 0.8
    assert float(re.search(r"accuracy +(\S+)", scores)[1]) > 0.8
    assert "grade 5 false-negative rate" in scores
    assert "Called 5" in scores

    hashes = {it.stem: hashlib.sha256(it.read_bytes()).hexdigest() for it in models.glob("*.onnx")}
    assert hashes.keys() == {"segmenter", "grader"}
    assert not set(hashes.values()) & set(manifest.verify().hashes.values())
    picture, outline = drawn.foot(99, grade=4)
    floor = drawn.floor()
    with Running(settings | {"models_dir": models}, "serve", "--port", 0) as server:
        client = httpx2.Client(base_url=server.url, headers=newcomer.headers, timeout=120)
        found, no_foot = (
            ok(client.post("/scans?wait=60", files={"image": encode(it)}))["analysis"]
            for it in (picture, floor)
        )
    assert found["models"] == hashes
    assert list(found["wagner"]["probabilities"]) == list("012345")
    assert (found["wagner"]["grade"], found["wagner"]["or_worse"]) == (4, False)
    assert found["area_px"] == pytest.approx(drawn.mask_of(outline).sum(), rel=0.25)
    assert found["tissue"] is None
    assert no_foot["outcome"] == "retake"
    assert "no_skin" in [note["code"] for note in no_foot["quality"]]


def import_graded(source, data, grades):
    for seed, grade in enumerate(grades * 3):
        (source / f"Grade {grade}").mkdir(parents=True, exist_ok=True)
        drawn.foot(seed, grade)[0].save(source / f"Grade {grade}/{seed}.jpg")
    training("import", source, "--out", data)


def test_a_grader_that_would_never_see_a_healthy_foot_is_refused(tmp_path):
    source, data = tmp_path / "source", tmp_path / "data"
    import_graded(source, data, [1, 4])
    options = ("--data", data, "--runs", tmp_path / "runs", "--models", manifest.default_folder())
    with pytest.raises(SetupError, match="every healthy foot"):
        training("train", "grader", *options)


def test_with_grades_alone_a_segmenter_is_borrowed_only_when_asked_for(tmp_path):
    source, data, runs, models = (tmp_path / name for name in ("source", "data", "runs", "models"))
    import_graded(source, data, [0, 4])
    own, borrowing = ("--data", data, "--runs", runs), ("--models", manifest.default_folder())
    with pytest.raises(SetupError, match="needs photos with a wound's mask"):
        training("train", "segmenter", *own)
    with pytest.raises(SetupError, match="needs a segmenter"):
        training("train", "grader", *own)
    training("train", "grader", *own, *borrowing, "--steps", 2)
    with pytest.raises(SetupError, match="holds no segmenter"):
        training("export", *own, "--out", models)
    training("export", *own, *borrowing, "--out", models)

    listed, shipped = manifest.verify(models), manifest.verify()
    assert listed.grades == [0, 4]
    assert [name for name, it in listed.hashes.items() if it != shipped.hashes[name]] == ["grader"]
    assert listed.outline_error_per_doubt == shipped.outline_error_per_doubt
