import numpy as np
import pytest

from solewatch.analysis.grading import (
    Grader,
    kept_severe,
    of_open_wound,
    painted_out,
    raised,
    worst,
)
from solewatch.analysis.networks import Window

RGB = np.zeros((750, 1000, 3), np.uint8)


def believing(chances, grades=(0, 1, 2, 3)):
    return Grader(lambda batch: [np.log([chances] * len(batch))], grades)


@pytest.mark.parametrize(
    ("grades", "chances", "grade", "or_worse"),
    [
        ((0, 1, 2, 3), [0.05, 0.05, 0.1, 0.8], 3, True),
        ((0, 1, 2, 3), [0.05, 0.05, 0.8, 0.1], 2, False),
        ((1, 3, 4), [0.1, 0.8, 0.1], 3, False),
        ((1, 3, 4), [0.1, 0.1, 0.8], 4, True),
        ((0, 5), [0.1, 0.9], 5, False),
    ],
)
def test_only_the_top_class_below_five_means_or_worse(grades, chances, grade, or_worse):
    estimate = believing(chances, grades).grade(RGB)
    assert (estimate.grade, estimate.or_worse) == (grade, or_worse)
    assert estimate.probabilities == dict(zip(map(str, grades), chances, strict=True))


def test_a_marker_is_painted_out_and_nothing_else_changes():
    skin = np.full((750, 1000, 3), (200, 150, 120), np.uint8)
    marked, covered = skin.copy(), np.zeros((750, 1000), bool)
    marked[300:400, 600:700], covered[295:405, 595:705] = 0, True
    clean = painted_out(marked, covered)
    assert np.abs(clean.astype(int) - skin).max() < 10
    assert (clean[:, :575] == skin[:, :575]).all()


def test_a_frame_with_no_wound_needs_clear_evidence_to_be_called_severe():
    unsure = believing([0.4, 0.05, 0.05, 0.5]).grade_frame(RGB)
    assert (unsure.grade, unsure.confident) == (0, False)
    assert believing([0.2, 0.05, 0.05, 0.7]).grade_frame(RGB).grade == 3


def test_a_close_call_is_not_confident():
    assert not believing([0.02, 0.5, 0.46, 0.02]).grade(RGB).confident


@pytest.mark.parametrize("grades", [(0, 1, 2, 3), (0, 2, 3, 4)])
def test_an_open_wound_is_never_grade_zero(grades):
    estimate = of_open_wound(believing([0.97, 0.01, 0.01, 0.01], grades).grade(RGB))
    assert (estimate.grade, estimate.confident, estimate.probabilities["0"]) == (1, False, 0)
    assert sum(estimate.probabilities.values()) == pytest.approx(1)


def test_a_grade_is_raised_but_never_lowered():
    mild, worst_of_all = (believing([0.1, 0.9], (0, top)).grade(RGB) for top in (1, 5))
    gangrene = raised(mild, 4, 0.8)
    assert (gangrene.grade, gangrene.or_worse, gangrene.confident) == (4, True, True)
    assert gangrene.probabilities == {"0": 0.02, "1": 0.18, "4": 0.8}
    assert raised(worst_of_all, 4, 0.8) == worst_of_all


def test_a_wound_whose_outline_grows_keeps_a_severe_grade():
    mild, severe = (believing([0.1, 0.9], (0, top)).grade(RGB) for top in (1, 3))
    grown, other = Window(90, 90, 200, 200), Window(700, 500, 40, 40)
    earlier = {Window(100, 100, 50, 50): severe, other: mild}
    assert kept_severe([mild, mild], [grown, other], earlier, Window.whole(RGB)) == [severe, mild]


def test_each_wound_is_graded_on_its_own_crop_and_the_worst_stands():
    def dark_is_severe(batch):
        return [np.array([[0, 9, 0, 0] if view.mean() > 100 else [0, 0, 0, 2] for view in batch])]

    rgb = RGB.copy()
    rgb[:, :500] = 200
    wounds = [Window(100, 300, 150, 150), Window(800, 300, 30, 30)]
    estimates = Grader(dark_is_severe, range(4)).grade_wounds(rgb, wounds)
    assert [each.grade for each in estimates] == [1, 3]
    assert worst(estimates).grade == 3
