"""What an analysis holds.

Coordinates are pixels of the full-size upright photo. (0, 0) is the top-left corner of the
top-left pixel, so that pixel's centre is (0.5, 0.5).
"""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

Point = tuple[float, float]
Ring = list[Point]
Outcome = Literal["wound", "no_wound", "retake"]
ScaleMethod = Literal["marker", "ruler", "reference", "distance"]


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class ImageSize(Frozen):
    width: int
    height: int


class QualityNote(Frozen):
    code: str
    advice: str


class Surface(Frozen):
    """Curved skin, in mm from the camera: x to the photo's right, y down it, and z ahead."""

    focal_px: float
    principal_point: Point
    quadric: list[list[float]] = Field(description="4×4 Q: p·Qp = 0 at the skin's p = (x, y, z, 1)")


class Scale(Frozen):
    method: ScaleMethod
    to_mm: list[list[float]] = Field(description="3×3 homography from pixels to the wound's plane")
    area_error: float = Field(description="Standard deviation of the log area that this scale adds")
    markers: list[Ring] = Field([], description="The corners of each marker used")
    ticks: list[tuple[Point, Point]] = Field(
        [], description="The base and tip of each ruler tick used, in order and 1 mm apart"
    )
    surface: Surface | None = Field(
        None, description="Where the skin's curve was seen. `to_mm` then holds only at the wound"
    )

    @property
    def is_typed(self) -> bool:
        return self.method in ("reference", "distance")


class Shape(Frozen):
    outline: Ring
    holes: list[Ring] = []


class Region(Shape):
    id: int
    cut_off: bool = Field(description="The wound runs out of the frame, so its size is unknown")
    wagner_grade: int | None = None
    area_px: int
    area_cm2: float | None = None
    area_cm2_range: tuple[float, float] | None = Field(None, description="A 90% interval")
    length_cm: float | None = None
    width_cm: float | None = None
    perimeter_cm: float | None = None
    length_axis: tuple[Point, Point]
    width_axis: tuple[Point, Point]
    outline_error: float | None = Field(
        description="Standard deviation of the outline's log area; null if its method has none"
    )


class Wagner(Frozen):
    grade: int = Field(description="4 means that the photo looks like gangrene")
    or_worse: bool = Field(description="The model cannot rule out a higher grade")
    confident: bool
    probabilities: dict[str, float]


class Tissue(Frozen):
    granulation_pct: int
    fibrin_pct: int
    other_pct: int


class Analysis(Frozen):
    outcome: Outcome
    image: ImageSize
    quality: list[QualityNote]
    scale: Scale | None
    seen_mm_per_px: float | None = Field(
        default=None, description="By a marker or ruler in the photo, to check a typed scale by"
    )
    regions: list[Region] = Field(description="Largest first")
    area_px: int | None = Field(description="Null when the photo must be retaken")
    area_cm2: float | None
    area_cm2_range: tuple[float, float] | None = Field(description="A 90% interval")
    wagner: Wagner | None
    tissue: Tissue | None
    models: dict[str, str] = Field(
        description="The content hash of each model used. `segmenter` is `iacmsoce` where that "
        "method drew the outline"
    )
