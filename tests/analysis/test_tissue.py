import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from solewatch.analysis.networks import Window
from solewatch.analysis.tissue import Kind, map_tissue, shares


def pixels(**counts):
    return np.repeat([Kind[name.upper()] for name in counts], list(counts.values())).astype(
        np.uint8
    )


@given(st.integers(1, 999), st.integers(0, 999), st.integers(0, 999), st.integers(0, 999))
def test_shares_sum_to_100_and_leave_out_callus(granulation, fibrin, other, callus):
    found = shares(pixels(granulation=granulation, fibrin=fibrin, other=other, callus=callus))
    percentages = np.array([found.granulation_pct, found.fibrin_pct, found.other_pct])
    counts = np.array([granulation, fibrin, other])
    assert percentages.sum() == 100
    assert (np.abs(percentages - 100 * counts / counts.sum()) < 1).all()


def test_with_no_bed_there_are_no_shares():
    assert shares(pixels(callus=40)) is None
    assert shares(pixels(other=0)) is None


def test_tissue_is_mapped_back_to_where_it_was_seen():
    def by_channel(batch):
        colours = batch[:, 2::4, 2::4].transpose(0, 3, 1, 2).astype(np.float32)
        return [np.concatenate([np.full_like(colours[:, :1], 100), colours], axis=1)]

    rgb = np.zeros((750, 1000, 3), np.uint8)
    rgb[100:200, 600:650, 0] = rgb[100:200, 650:700, 1] = 255
    kinds = map_tissue(by_channel, rgb, [Window(600, 100, 100, 100)])
    assert (kinds[110:190, 610:640] == Kind.FIBRIN).all()
    assert (kinds[110:190, 660:690] == Kind.GRANULATION).all()
    assert (kinds[210:] == Kind.OTHER).all()
