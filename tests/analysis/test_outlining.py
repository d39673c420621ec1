"""The two-stage search, with a stand-in network for which red is wound."""

import cv2
import numpy as np
import pytest

from solewatch.analysis import outlining
from solewatch.analysis.networks import Window

NOTHING = np.zeros((750, 1000), bool)


class RedFinder:
    calls = 0

    def __call__(self, batch):
        self.calls += 1
        count, height, width, _ = batch.shape
        red = batch[..., 0].reshape(count, 1, height // 4, 4, width // 4, 4).mean(axis=(3, 5))
        return [((red - 127.5) / 20).astype(np.float32), np.ones(count, np.float32)]


def painted(*discs):
    rgb = np.zeros((750, 1000, 3), np.uint8)
    for x, y, radius in discs:
        cv2.circle(rgb, (x, y), radius, (255, 0, 0), -1)
    return rgb


@pytest.mark.parametrize("disc", [(300, 200, 14), (640, 400, 60), (10, 740, 50), (500, 375, 360)])
def test_the_outline_lands_on_the_wound(disc):
    rgb = painted(disc)
    found = outlining.map_wounds(RedFinder(), rgb, NOTHING).logits > 0
    truth = rgb[..., 0] > 0
    assert 2 * (found & truth).sum() / (found.sum() + truth.sum()) > 0.95


def test_many_wounds_are_all_kept_in_bounded_time():
    discs = [(x, y, 13) for x in range(60, 1000, 110) for y in range(60, 750, 110)]
    network = RedFinder()
    found = outlining.map_wounds(network, painted(*discs), NOTHING).logits > 0
    assert all(found[y, x] for x, y, _ in discs)
    assert network.calls == 2 + outlining.MAX_CLOSE_VIEWS


def test_a_faint_patch_is_dropped_only_beside_a_sure_wound():
    rgb = painted()
    cv2.circle(rgb, (200, 200), 60, (155, 0, 0), -1)
    assert outlining.map_wounds(RedFinder(), rgb, NOTHING).logits[200, 200] > 0
    logits = outlining.map_wounds(RedFinder(), rgb + painted((700, 500, 9)), NOTHING).logits
    assert logits[200, 200] < 0 < logits[500, 700]


def test_nothing_is_outlined_under_a_marker():
    excluded = NOTHING.copy()
    excluded[:, 500:] = True
    found = outlining.map_wounds(RedFinder(), painted((500, 375, 100)), excluded).logits > 0
    assert found[375, 450]
    assert not found[excluded].any()


def test_a_faint_edge_raises_the_doubt():
    sharp, wound = painted((500, 375, 80)), Window(420, 295, 160, 160)
    clear, faint = (
        outlining.map_wounds(RedFinder(), rgb, NOTHING).doubt(wound)
        for rgb in (sharp, cv2.GaussianBlur(sharp, (0, 0), 20))
    )
    assert 0 < 2 * clear < faint
