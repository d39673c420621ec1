import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from solewatch.analysis.networks import Window, resized, shared_windows


@st.composite
def windows_in_frames(draw):
    width, height = draw(st.integers(1, 1100)), draw(st.integers(1, 1100))
    left, top = draw(st.integers(0, width - 1)), draw(st.integers(0, height - 1))
    size = draw(st.integers(1, width - left)), draw(st.integers(1, height - top))
    return Window(left, top, *size), Window(0, 0, width, height)


@given(windows_in_frames(), st.floats(1, 3), st.integers(0, 300))
def test_a_widened_window_holds_the_wound_and_stays_in_the_frame(placed, factor, least_px):
    wound, frame = placed
    wide = wound.widened(factor, frame, least_px)
    assert wide.holds(wound)
    assert frame.holds(wide)
    assert wide.span >= min(least_px, frame.span)


@given(windows_in_frames())
def test_any_window_gives_a_view_that_a_network_can_take(placed):
    window, frame = placed
    view = window.view(np.zeros((frame.height, frame.width, 3), np.uint8), 192)
    assert max(view.shape) == 192
    assert view.shape[0] % 32 == view.shape[1] % 32 == 0


def test_shrinking_averages_fine_detail():
    stripes = np.zeros((960, 960, 3), np.uint8)
    stripes[:, ::2] = 200
    assert (resized(stripes, 192, 192) == 100).all()


def test_only_a_wound_inside_an_earlier_window_shares_it():
    frame = Window(0, 0, 1000, 1000)
    wounds = [Window(100, 100, 100, 100), Window(800, 800, 20, 20), Window(205, 150, 5, 5)]
    first, far, fragment = shared_windows(wounds, lambda wound: wound.widened(1.5, frame))
    assert fragment == first != far
