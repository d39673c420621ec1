from datetime import date
from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st

from solewatch.clinical.bmi import Bmi, BmiClass, age_on, assess


@pytest.mark.parametrize(
    ("height_cm", "weight_kg", "bmi", "who", "asian"),
    [
        (200, 73.9, 18.5, "underweight", "underweight"),  # 18.475: classed before rounding
        (200, 74, 18.5, "normal", "normal"),
        (200, 91.9, 23.0, "normal", "normal"),
        (200, 92, 23.0, "normal", "overweight"),
        (200, 99.9, 25.0, "normal", "overweight"),
        (160, 64, 25.0, "overweight", "overweight"),  # a hair under 25 in floating point
        (200, 110, 27.5, "overweight", "obesity_1"),
        (200, 120, 30.0, "obesity_1", "obesity_1"),
        (200, 129.9, 32.5, "obesity_1", "obesity_1"),
        (200, 130, 32.5, "obesity_1", "obesity_2"),
        (200, 140, 35.0, "obesity_2", "obesity_2"),
        (200, 150, 37.5, "obesity_2", "obesity_3"),
        (200, 160, 40.0, "obesity_3", "obesity_3"),
    ],
)
def test_classes(height_cm, weight_kg, bmi, who, asian):
    assert assess(height_cm, weight_kg, age_years=50) == Bmi(bmi=bmi, bmi_class=who)
    assert assess(height_cm, weight_kg, age_years=50, asian_action_points=True).bmi_class == asian


@pytest.mark.parametrize(
    ("age", "expected"), [(0, None), (17, None), (18, "normal"), (None, "normal")]
)
def test_only_an_adult_has_a_class(age, expected):
    result = assess(180, 70, age_years=age, amputations=["foot"])
    assert (result.bmi, result.bmi_class, result.adjusted_bmi_class) == (21.6, expected, expected)


@pytest.mark.parametrize(("height_cm", "weight_kg"), [(None, 80), (180, None), (None, None)])
def test_a_missing_measure_gives_no_bmi(height_cm, weight_kg):
    assert assess(height_cm, weight_kg, age_years=50) == Bmi()


@pytest.mark.parametrize(
    ("amputations", "adjusted"),
    [
        (["foot"], (86.3, 28.2, "overweight")),
        (["below_knee"], (90.3, 29.5, "overweight")),
        (["whole_leg"], (101.2, 33.0, "obesity_1")),
        (["below_knee", "below_knee"], (96.4, 31.5, "obesity_1")),
    ],
)
def test_an_amputation_adds_adjusted_values(amputations, adjusted):
    result = assess(175, 85, age_years=60, amputations=amputations)
    assert result.bmi == 27.8
    assert (result.adjusted_weight_kg, result.adjusted_bmi, result.adjusted_bmi_class) == adjusted


@pytest.mark.parametrize(
    ("born", "day", "age"),
    [
        (date(2008, 6, 15), date(2026, 6, 14), 17),
        (date(2008, 6, 15), date(2026, 6, 15), 18),
        (date(2008, 2, 29), date(2026, 2, 28), 17),
        (date(2008, 2, 29), date(2026, 3, 1), 18),
    ],
)
def test_age(born, day, age):
    assert age_on(born, day) == age


@given(st.floats(100, 230), st.floats(25, 300), st.floats(0, 50))
def test_more_weight_never_lowers_the_class(height_cm, weight_kg, gain_kg):
    before, after = (assess(height_cm, kg, age_years=50) for kg in (weight_kg, weight_kg + gain_kg))
    assert get_args(BmiClass).index(before.bmi_class) <= get_args(BmiClass).index(after.bmi_class)
