"""Body mass index and its WHO class."""

from bisect import bisect_right
from collections.abc import Sequence
from datetime import date
from typing import Literal, get_args

from pydantic import Field

from solewatch.clinical.frozen import Frozen

Amputation = Literal["foot", "below_knee", "whole_leg"]
BmiClass = Literal["underweight", "normal", "overweight", "obesity_1", "obesity_2", "obesity_3"]

ADULT_YEARS = 18
# Where each class after "underweight" begins.
WHO_CUTS = (18.5, 25, 30, 35, 40)
ASIAN_CUTS = (18.5, 23, 27.5, 32.5, 37.5)
SHARE_OF_BODY_WEIGHT: dict[Amputation, float] = {
    "foot": 0.015,
    "below_knee": 0.059,
    "whole_leg": 0.16,
}


class Bmi(Frozen):
    bmi: float | None = Field(default=None, description="kg/m²; null without height and weight")
    bmi_class: BmiClass | None = Field(default=None, description="Null under 18 years of age")
    adjusted_weight_kg: float | None = Field(
        default=None, description="The weight with the amputated parts added back"
    )
    adjusted_bmi: float | None = Field(default=None, description="From the adjusted weight")
    adjusted_bmi_class: BmiClass | None = None


def assess(
    height_cm: float | None,
    weight_kg: float | None,
    *,
    age_years: int | None,
    amputations: Sequence[Amputation] = (),
    asian_action_points: bool = False,
) -> Bmi:
    """`amputations` has one entry a leg. An unknown age counts as adult."""
    if weight_kg is None:
        return Bmi()
    adult = age_years is None or age_years >= ADULT_YEARS
    cuts = ASIAN_CUTS if asian_action_points else WHO_CUTS

    def index_and_class(kg: float) -> tuple[float | None, BmiClass | None]:
        if height_cm is None:
            return None, None
        # Nine places drop only float error, which would put 64 kg at 160 cm just under 25.
        index = round(kg / (height_cm / 100) ** 2, 9)
        return round(index, 1), get_args(BmiClass)[bisect_right(cuts, index)] if adult else None

    bmi, bmi_class = index_and_class(weight_kg)
    if not amputations:
        return Bmi(bmi=bmi, bmi_class=bmi_class)
    whole_kg = weight_kg / (1 - sum(SHARE_OF_BODY_WEIGHT[part] for part in amputations))
    adjusted_bmi, adjusted_class = index_and_class(whole_kg)
    return Bmi(
        bmi=bmi,
        bmi_class=bmi_class,
        adjusted_weight_kg=round(whole_kg, 1),
        adjusted_bmi=adjusted_bmi,
        adjusted_bmi_class=adjusted_class,
    )


def age_on(birth_date: date, day: date) -> int:
    """Completed years. In a common year, a birthday on 29 February passes on 1 March."""
    before_birthday = (day.month, day.day) < (birth_date.month, birth_date.day)
    return day.year - birth_date.year - before_birthday
