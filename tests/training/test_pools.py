"""A clinic that photographed only wounds still teaches what has no wound, and what has no skin."""

import numpy as np
import pytest
from PIL import Image

pytest.importorskip("scipy")

from tests.training import drawn
from training.importing import importer
from training.photos import Pool
from training.pools import Pools
from training.segmenter.samples import Samples


def wounds_only(folder, grade):
    (folder / f"source/Grade {grade}").mkdir(parents=True)
    for seed in range(3):
        picture, outline = drawn.foot(seed)
        picture.save(folder / f"source/Grade {grade}/{seed}.jpg")
        Image.fromarray(drawn.mask_of(outline)).save(folder / f"source/{seed}_mask.png")
    importer.run([folder / "source"], folder / "set")
    return folder / "set"


def red(rgb):
    return rgb[..., 0] > 3.0 * rgb[..., 1]


def test_a_wound_is_painted_out_to_stand_in_for_an_intact_foot(tmp_path):
    pools, rng = Pools(wounds_only(tmp_path, grade=1), "train"), np.random.default_rng(0)
    assert red(pools.pick(rng, Pool.WOUNDS).rgb).any()
    healed = pools.pick(rng, Pool.INTACT_FEET)
    assert not red(healed.rgb).any()
    assert not healed.mask.any()


def test_a_foot_with_a_deep_wound_never_stands_in_for_a_healthy_one(tmp_path):
    pools = Pools(wounds_only(tmp_path, grade=4), "train")
    assert not pools.has_intact_feet
    assert pools.pick(np.random.default_rng(0), Pool.INTACT_FEET).mask.any()


def test_the_segmenter_is_still_shown_pictures_with_no_skin(tmp_path):
    samples, rng = Samples(wounds_only(tmp_path, grade=1)), np.random.default_rng(0)
    drawn_samples = [samples.draw(rng, 192) for _ in range(200)]
    skinless = [mask for _, mask, shows_skin in drawn_samples if not shows_skin]
    assert len(skinless) > 6
    assert not np.any(skinless)
