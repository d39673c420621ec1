import numpy as np
import pytest

from solewatch.analysis.result import Wagner
from training.scoring.figures import dice, figure, overlap


def test_pooled_dice_weighs_by_pixels_and_two_empty_masks_agree():
    found, truth = np.arange(10) < 4, np.arange(10) < 6
    assert dice(overlap(found, truth)) == 0.8
    assert dice([(4, 4, 6), (0, 10, 0)]) == 0.4
    assert dice((0, 0, 0)) == 1


def test_an_interval_matches_theory_and_widens_for_grouped_rows():
    rows = np.repeat(np.random.default_rng(0).standard_normal(100), 4)
    alone = figure("", rows)
    grouped = figure("", rows, groups=[index // 4 for index in range(400)])
    assert np.ptp(alone.interval) == pytest.approx(2 * 1.96 * rows.std() / 20, rel=0.1)
    assert np.ptp(grouped.interval) == pytest.approx(2 * np.ptp(alone.interval), rel=0.15)


def test_grade_scores_match_known_values():
    metrics = pytest.importorskip("sklearn.metrics")
    from training.scoring.grades import calibration_error, macro_f1

    rows = np.random.default_rng(0).integers(4, size=(200, 2))
    assert macro_f1(rows) == pytest.approx(metrics.f1_score(*rows.T, average="macro"))
    assert calibration_error(np.array([(1, 1, 0.95), (1, 2, 0.95)])) == pytest.approx(0.45)


def test_each_grade_has_its_rates_and_a_retake_counts_as_a_miss():
    pytest.importorskip("sklearn")
    from training.scoring.grades import summary

    truth, called = [1, 1, 1, 1, 4, 4, 4, 5], [1, 1, 1, 4, 4, None, 1, 5]
    estimates = [
        grade and Wagner(grade=grade, or_worse=False, confident=True, probabilities={str(grade): 1})
        for grade in called
    ]
    *figures, confusion = summary("A", truth, estimates, list("abcdefgh"))
    values = {each.name.removeprefix("A: "): each.value for each in figures}
    rates = ("sensitivity", "specificity", "F1", "false-positive rate", "false-negative rate")
    assert [values[f"grade 4 {it}"] for it in rates] == pytest.approx([1 / 3, 0.8, 0.4, 0.2, 2 / 3])
    assert values["accuracy"] == 5 / 8
    assert confusion.grades == [1, 4, 5]
    assert confusion.counts == [[3, 1, 0, 0], [1, 1, 0, 1], [0, 0, 1, 0]]
