"""Analyses photos with no server or database."""

import json
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from solewatch.analysis import Outliner
from solewatch.cli.scale import MarkerMm
from solewatch.errors import Problem

if TYPE_CHECKING:
    from solewatch.analysis.scale import ScaleRequest
    from solewatch.core.settings import Settings

commands = typer.Typer()


@commands.command()
def analyze(
    photos: Annotated[
        list[Path], typer.Argument(metavar="PHOTO...", help="Or folders of them.", readable=False)
    ],
    out: Annotated[
        Path | None, typer.Option(file_okay=False, help="Write masks and overlays here.")
    ] = None,
    marker_mm: MarkerMm = None,
    reference: Annotated[
        tuple[float, float, float, float, float] | None,
        typer.Option(metavar="X1 Y1 X2 Y2 MM", help="Scale by two points, and their distance."),
    ] = None,
    device: Annotated[
        typer.FileBinaryRead | None, typer.Option(help="Scale by what `calibrate` printed.")
    ] = None,
    distance_mm: Annotated[
        float | None, typer.Option(help="From that camera to the wound.")
    ] = None,
    outliner: Annotated[
        Outliner | None,
        typer.Option(
            case_sensitive=False, help="iacmsoce is for comparison, and far less accurate."
        ),
    ] = None,
) -> None:
    """Outline, measure and grade photos. Prints one JSON line each, in order."""
    from solewatch.cli import batch
    from solewatch.core.settings import load_settings

    settings = load_settings()
    settings = settings.model_copy(update={"outliner": outliner or settings.outliner})
    scale = _scale(settings, marker_mm, reference, device.read() if device else None, distance_mm)
    files = batch.files_in(photos)
    failed = _print_each(batch.analyse_files(settings, files, scale, out), len(files))
    raise typer.Exit(int(failed))


def _print_each(lines: Iterable[dict[str, Any]], count: int) -> bool:
    """Shows a progress bar on a terminal meanwhile, and says whether any line was an error."""
    from rich.console import Console
    from rich.progress import Progress

    console, failed = Console(stderr=True), False
    shown = sys.stderr.isatty()
    # By default the bar would point `sys.stdout` at its own terminal.
    with Progress(console=console, disable=not shown, transient=True, redirect_stdout=False) as bar:
        for line in bar.track(lines, count, description="Analysing"):
            if shown and sys.stdout.isatty():
                console.out(json.dumps(line), highlight=False)  # above the bar
            else:
                typer.echo(json.dumps(line))
            failed |= "error" in line
    return failed


def _scale(
    settings: "Settings",
    marker_mm: float | None,
    reference: tuple[float, ...] | None,
    device: bytes | None,
    distance_mm: float | None,
) -> "ScaleRequest":
    from pydantic import ValidationError

    from solewatch.analysis.distance import Calibration
    from solewatch.analysis.scale import DistanceScale, MarkerScale, ReferenceScale
    from solewatch.errors import invalid

    if [marker_mm, reference, device].count(None) < 2 or (device is None) != (distance_mm is None):
        message = "Give one scale: --marker-mm, --reference, or --device with --distance-mm."
        raise Problem("invalid_input", message)
    try:
        if reference:
            return ReferenceScale(start=reference[:2], end=reference[2:4], length_mm=reference[4])
        if device is not None:
            calibration = Calibration.model_validate_json(device)
            return DistanceScale(calibration=calibration, distance_mm=distance_mm)
        side_mm = marker_mm or settings.marker_mm
        return MarkerScale(side_mm=side_mm, dictionary=settings.marker_dictionary)
    except ValidationError as error:
        raise invalid(error.errors()) from None
