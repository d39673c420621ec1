import numpy as np
import pytest

from training import augment

SEEDS = range(12)
SKIN = (200, 150, 120)


def foot_with_wound():
    rgb, mask = np.full((192, 192, 3), SKIN, np.uint8), np.zeros((192, 192), np.uint8)
    rgb[70:120, 60:130], mask[70:120, 60:130] = (200, 0, 0), 255
    return rgb, mask


@pytest.mark.parametrize("seed", SEEDS)
def test_a_view_moves_the_mask_with_the_photo(seed):
    rng = np.random.default_rng(seed)
    rgb, mask = augment.view(rng, *foot_with_wound(), (90, 100), rng.uniform(80, 300), 128)
    red, labelled = (rgb[..., 0] > 190) & (rgb[..., 1] < 75), mask > 127
    assert labelled.any()
    assert (red ^ labelled).sum() < 0.03 * labelled.sum()


@pytest.mark.parametrize("seed", SEEDS)
def test_a_pasted_marker_never_hides_a_wound(seed):
    rng, (rgb, mask) = np.random.default_rng(seed), foot_with_wound()
    pasted = augment.paste(rng, rgb, mask, *augment.marker_card(rng, 50))
    assert (pasted[mask > 0] == rgb[mask > 0]).all()


@pytest.mark.parametrize("seed", SEEDS)
def test_only_skin_is_blackened(seed):
    rgb = np.full((192, 192, 3), (40, 90, 200), np.uint8)
    rgb[:, :96] = SKIN
    changed, dead = augment.blacken(
        np.random.default_rng(seed), rgb, np.zeros((192, 192), np.uint8)
    )
    assert changed[dead > 230].mean() < 80
    assert not (dead[:, 100:] > 127).any()
