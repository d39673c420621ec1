"""Commands that give photos a scale."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from solewatch.errors import Problem

commands = typer.Typer()

MarkerMm = Annotated[
    float | None, typer.Option(min=5, max=100, help="The side of the marker's black square.")
]


@commands.command()
def marker_sheet(
    out: Annotated[typer.FileBinaryWrite, typer.Argument(metavar="FILE.pdf")],
    paper: Annotated[Literal["a4", "letter"], typer.Option(case_sensitive=False)] = "a4",
    marker_mm: MarkerMm = None,
) -> None:
    """Write a sheet of markers, to print at 100%."""
    from solewatch.analysis import sheet
    from solewatch.core.settings import load_settings

    settings = load_settings()
    out.write(
        sheet.marker_sheet(paper, marker_mm or settings.marker_mm, settings.marker_dictionary)
    )


@commands.command()
def calibrate(
    photos: Annotated[list[Path], typer.Argument(exists=True, dir_okay=False)],
    distance_mm: Annotated[list[float], typer.Option(help="Once for each photo, in order.")],
    marker_mm: MarkerMm = None,
) -> None:
    """Calibrate a camera from photos of a marker. Prints the JSON for `analyze --device`."""
    from solewatch.analysis import distance
    from solewatch.core.settings import load_settings

    if len(photos) != len(distance_mm):
        raise Problem("invalid_input", "Give --distance-mm once for each photo.")
    settings = load_settings()
    shots = [(photo.read_bytes(), mm) for photo, mm in zip(photos, distance_mm, strict=True)]
    side_mm = marker_mm or settings.marker_mm
    typer.echo(distance.calibrate(shots, side_mm, settings.marker_dictionary).model_dump_json())
