"""The second look's labels, and a clinic training its own."""

import pytest

pytest.importorskip("torch")

import numpy as np
from PIL import Image
from typer.testing import CliRunner

from solewatch.analysis import manifest, networks
from solewatch.analysis.second_look import SecondLook
from tests.training import drawn
from training import photos
from training.__main__ import app
from training.second_look import labels
from training.second_look.labels import Label


def test_no_held_out_photo_is_trained_on(data, tmp_path):
    trained = {case.photo.path for case in labels.load(data, tmp_path)}
    pools = photos.WOUND_SETS + photos.NO_WOUND_SETS
    held = [
        it for pool in pools for split in ("tune", "test") for it in photos.load(data, pool, split)
    ]
    assert all(path.exists() and "wsnet" not in path.parts for path in trained)
    assert held and trained.isdisjoint(photo.path for photo in held)


def test_each_person_with_gangrene_has_a_fold_of_their_own(tmp_path):
    folds = {it.person: it.fold for it in labels.listed(tmp_path) if it.label == Label.GANGRENE}
    assert sorted(folds.values()) == list(range(labels.FOLDS))


def test_a_clinic_trains_a_second_look_on_its_own_photos(tmp_path):
    source, data, models = (tmp_path / name for name in ("source", "data", "models"))
    for seed, grade in enumerate([0, 1, 4] * 7):
        folder = source / f"Grade {grade}"
        folder.mkdir(parents=True, exist_ok=True)
        picture, outline = drawn.foot(seed, grade)
        picture.save(folder / f"{seed}.jpg")
        mask = drawn.mask_of(outline) * bool(grade)
        Image.fromarray(np.uint8(255 * mask)).save(folder / f"{seed}_mask.png")
    own = ("--data", data, "--runs", tmp_path / "runs")
    for command in (
        ("import", source, "--out", data),
        ("train", "second-look", *own, "--views", 250, "--steps", 100),
        ("export", *own, "--models", manifest.default_folder(), "--out", models),
        ("evaluate", "gangrene", *own, "--models", models),
    ):
        result = CliRunner().invoke(app, list(map(str, command)), catch_exceptions=False)
        assert result.exit_code == 0, result.output

    assert "Gangrene: 4 or worse" in result.output
    assert manifest.verify(models).hashes["second_look"] != manifest.verify().hashes["second_look"]
    network = networks.load(manifest.model_path(models, "second_look"))
    mild, dead, floor = (
        SecondLook.at(network, np.asarray(picture))
        for picture in (drawn.foot(99, 1)[0], drawn.foot(99, 4)[0], drawn.floor())
    )
    assert dead.gangrene_logit > mild.gangrene_logit
    assert floor.foot_logit < 0 < mild.foot_logit
