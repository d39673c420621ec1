import numpy as np
import pytest
from PIL import Image

pytest.importorskip("sklearn")

from tests.training import drawn
from training.grader import crops
from training.importing import importer


def red(rgb):
    return rgb[..., 0] > 3.0 * rgb[..., 1]


def finds_red(batch):
    return [np.where(red(batch), 9, -9).astype(np.float32)[:, None], np.ones(len(batch))]


@pytest.mark.parametrize("masked", [True, False])
def test_a_graded_photo_is_cut_around_its_wound_by_its_mask_or_else_a_segmenter(tmp_path, masked):
    source, data, runs = (tmp_path / name for name in ("source", "data", "runs"))
    for seed, grade in enumerate([1, 2, 2]):
        (source / str(grade)).mkdir(parents=True, exist_ok=True)
        picture, outline = drawn.foot(seed)
        picture.save(source / f"{grade}/{seed}.jpg")
        if masked:
            Image.fromarray(drawn.mask_of(outline)).save(source / f"{seed}_mask.png")
    importer.run([source], data)
    crops.cut(data, runs, pytest.fail if masked else lambda: finds_red)

    crop = next(crop for crop in crops.load(data, "train", runs) if crop.grade == 1)
    assert red(crop.photo.rgb).mean() > 2.5 * drawn.mask_of(drawn.foot(0)[1]).mean()
