import re

import numpy as np
import pytest

pytest.importorskip("torch")

from PIL import Image
from typer.testing import CliRunner

from solewatch.analysis.outlining import WoundMap
from solewatch.errors import SetupError
from tests.training import drawn
from training import dataset
from training.__main__ import app
from training.comparison import measures, table


@pytest.fixture
def clinic(tmp_path):
    """Two wounds to train on, two to tune on, and a floor."""
    data, entries = tmp_path / "data", []
    for folder in ("images", "masks"):
        (data / folder).mkdir(parents=True)
    for group, split in enumerate(["train", "train", "tune", "tune", "tune"]):
        name, shows = str(group), "no skin" if group == 4 else "wound"
        picture, outline = drawn.foot(group) if shows == "wound" else (drawn.floor(), None)
        picture.save(dataset.image_path(data, name))
        Image.fromarray(drawn.mask_of(outline)).convert("L").save(dataset.mask_path(data, name))
        entries.append(
            dataset.Entry(name=name, source=name, shows=shows, grade=None, group=group, split=split)
        )
    dataset.write(data, entries)
    return data


def compare(data, *options):
    arguments = ["compare", "unext-s", "--data", data, "--runs", data.parent / "runs", *options]
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


def everywhere(logit):
    return lambda rgb, excluded: WoundMap(np.full(excluded.shape, logit), shows_skin=False)


def test_a_clinics_photos_give_both_tables_and_a_second_run_trains_nothing(clinic):
    first = compare(clinic, "--steps", 2)
    assert "2 steps each, scored on 2 tune photos" in first
    assert re.search(r"\| unext-s \| no \| 253,514 \| \d+\.\d \| \d+\.\d \|", first)
    scores = re.findall(r"\| (\S+) \| 0\.\d+ \(.* \| n/a \| [01] of 1 \|", first)
    assert scores == ["unext-s", "iacmsoce"]
    assert "step 2: loss" in first
    assert "loss" not in compare(clinic, "--steps", 2)


def test_a_split_with_no_wounds_is_refused_before_any_training(clinic):
    with pytest.raises(SetupError, match="no test photo"):
        compare(clinic, "--split", "test")
    assert not (clinic.parent / "runs").exists()


def test_marking_everything_gives_full_recall_and_the_wounds_share_as_precision(clinic):
    share = np.mean([drawn.mask_of(drawn.foot(seed)[1]) for seed in (2, 3)])
    scores = measures.score(everywhere(1), clinic, "tune")
    assert (scores.recall, scores.false_wounds) == (1, 1)
    assert scores.precision == scores.iou == pytest.approx(share)
    assert scores.pooled_dice == pytest.approx(2 * share / (1 + share))


def test_marking_nothing_has_no_precision(clinic):
    row = table.accuracy({"none": measures.score(everywhere(-1), clinic, "tune")}).splitlines()[-1]
    assert row == "| none | 0.000 (0.000 to 0.000) | 0.000 | 0.000 | n/a | 0.000 | n/a | 0 of 1 |"
