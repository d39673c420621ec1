from datetime import date
from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st

from solewatch.clinical.risk import LEVELS, REASONS, Reason, assess

reasons = st.lists(st.sampled_from(get_args(Reason)))


@pytest.mark.parametrize(
    ("found", "level", "advice"),
    [
        ([], "routine", "every day"),
        (["red_flags_not_answered"], "routine", "every day"),
        (["not_analysed_yet"], None, "Wait for the result"),
        (["retake"], None, "Take the photo again"),
        (["scan_failed"], None, "Take the photo again"),
        (["open_wound"], "monitor", "due on 9 March"),
        (["open_wound", "retake"], "monitor", "Take the photo again"),
        (["open_wound", "photo_overdue"], "monitor", "new photo today"),
        (["hot_swollen_foot"], "prompt", "one working day"),
        (["open_wound", "pus", "cold_foot", "retake"], "immediate", "urgent care today"),
    ],
)
def test_levels_and_advice(found, level, advice):
    risk = assess(found, next_photo_on=date(2027, 3, 9))
    assert (risk.level, advice in risk.advice) == (level, True)


def test_every_reason_has_its_words():
    assert set(REASONS) == set(get_args(Reason))


@given(reasons, reasons)
def test_more_reasons_never_lower_a_level_that_asks_for_something(some, more):
    before, after = assess(some).level, assess(some + more).level
    if before not in (None, "routine"):
        assert LEVELS.index(after) >= LEVELS.index(before)
    if before is None:
        assert after != "routine"


@given(reasons)
def test_the_first_reason_is_the_one_that_sets_the_level(found):
    risk = assess(found)
    if risk.level not in (None, "routine"):
        assert REASONS[risk.reasons[0]][0] == risk.level
