from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from solewatch.clinical.grades import Grade, rises


def risen(grades, days=None):
    """Where the series rises. A grade in a list is a clinician's."""
    series = []
    for index, given_grade in enumerate(grades):
        by_person = isinstance(given_grade, list)
        grade = Grade(
            grade=given_grade[0] if by_person else given_grade,
            or_worse=False,
            confident=True,
            source="clinician" if by_person else "model",
        )
        series.append((index, date.fromordinal(1 + (days[index] if days else index)), grade))
    return list(rises(series))


@pytest.mark.parametrize(
    ("grades", "expected"),
    [
        ([3], []),
        ([1, 2], []),
        ([1, 2, 2, 2], [2]),
        ([1, 2, 1, 2], []),
        ([1, 3], [1]),
        ([0, 1], [1]),
        ([1, [2]], [1]),
        ([2, 1, 2, 2], []),
        ([2, 1, 1, 2, 2], [4]),
        ([3, [1], 3], [2]),
    ],
)
def test_rises(grades, expected):
    assert risen(grades) == expected


def test_two_photos_on_one_day_are_one_visit():
    assert risen([1, 2, 2], days=[0, 1, 1]) == []


@given(st.lists(st.integers(0, 5)))
def test_a_falling_series_never_rises_and_a_lasting_new_high_always_does(grades):
    assert risen(sorted(grades, reverse=True)) == []
    if grades:
        assert risen([*grades, max(grades) + 1, max(grades) + 1])[-1] >= len(grades)
